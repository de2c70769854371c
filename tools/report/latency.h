#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "tools/base/distribution.h"
#include "tools/report/command_row.h"
#include "tools/report/recent_queues.h"
#include "tools/table/observer.h"

// "What is the launch latency?": the stages of a kernel launch, and the rival definitions.
namespace clwitness {

enum LaunchSpan : std::uint8_t {
  // The stages, in order.
  kEntryToQueued,
  kQueuedToSubmit,
  kSubmitToStart,
  kStartToEnd,
  kEndToComplete,
  kCompleteToAwake,
  // What people call launch latency.
  kQueuedToStart,
  kQueuedToEnd,
  kSubmitToComplete,
  kRoundTrip,
  kEnqueueCall,
  // From the end of what a launch had to wait for, to its start.
  kBackToBack,
  kLaunchSpanCount,
};

struct LaunchSpans {
  std::uint64_t launches = 0;
  std::array<Distribution, kLaunchSpanCount> spans;

  void merge(const LaunchSpans& other);
};

struct DeviceLatency {
  LaunchSpans all;
  // Launches with nothing to wait for, other than cold ones. The rest measure the
  // backlog and the compiler more than the launch.
  LaunchSpans idle;
  Distribution alignment_errors;

  void merge(const DeviceLatency& other);
};

// By device index.
using Latency = std::map<std::size_t, DeviceLatency>;

class LatencyBuilder {
 public:
  // Takes every command. `ready` is what Dependencies::add returned.
  void add(const CommandRow& row, HostTime ready, bool cold);
  void add(const Call& call);

  Latency result();

 private:
  // The latest launch on a queue. Its round trip counts only if nothing follows it before the host
  // learns of its end; otherwise the host was waiting for something later.
  struct LastLaunch {
    std::size_t device = 0;
    bool idle = false;
    HostTime entered = kNoTime;
    HostTime complete = kNoTime;
    HostTime done = kNoTime;
  };

  void note(const LastLaunch& launch, LaunchSpan span, HostTime from, HostTime to);
  void note_return(const LastLaunch& launch);

  Latency latency_;
  RecentQueues<LastLaunch> last_launches_;
  // The entries of recent waits, by their returns.
  std::map<HostTime, HostTime> waits_;
};

}  // namespace clwitness
