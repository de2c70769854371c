#pragma once

#include <optional>
#include <string_view>

#include "tools/model/command.h"
#include "tools/model/trace_info.h"

namespace clwitness {

// A call that returned and is no enqueue.
struct Call {
  enum class Kind : std::uint8_t {
    kOther,
    kFlush,
    kFinish,
    kWait,
    kPoll,
    kCreateUserEvent,
    kSetUserEvent,
    kBuild,
  };

  Kind kind = Kind::kOther;
  std::string_view function;  // valid until the replay ends
  std::uint32_t thread = 0;
  std::uint32_t queue = 0;  // a Queue::id, or 0
  std::int32_t result = 0;
  std::int32_t status = 0;  // that a poll returned or a user event was given
  HostTime entered = 0;
  HostTime returned = 0;
  std::uint64_t repeats = 0;     // further polls that this one stands for
  std::vector<EventRef> events;  // waited for, polled, created or set
};

// The program's own clGetEventProfilingInfo on a command that the replay still knows.
struct ProfilingQuery {
  const Command* command = nullptr;  // valid during on_query only
  Counter counter = kQueued;
  Reading answer;
  std::uint32_t thread = 0;
  HostTime entered = 0;
  HostTime returned = 0;
};

struct TimerSample {
  std::uint32_t device = 0;  // index into TraceInfo::devices
  DeviceTime device_time = 0;
  HostTime entered = 0;
  HostTime returned = 0;
};

struct ClockSnapshot {
  HostTime before = 0;
  HostTime after = 0;
  std::uint64_t monotonic = 0;
  std::uint64_t boottime = 0;
  std::uint64_t realtime = 0;
};

// Receives the contents of one trace file.
//
// Commands, calls and queries come in the order in which they returned, and a command comes once,
// with all that later became known of it. The exception is a command that outlasts the replay's
// window: it comes late, when it ends. Timer samples and snapshots come ahead of their time.
class TraceObserver {
 public:
  virtual ~TraceObserver() = default;

  // Comes first. `info` is filled in as the replay goes on, and stays valid through on_end.
  virtual void on_begin(const TraceInfo& /*info*/) {}
  virtual void on_command(const Command& /*command*/) {}
  virtual void on_call(const Call& /*call*/) {}
  virtual void on_query(const ProfilingQuery& /*query*/) {}
  virtual void on_timer_sample(const TimerSample& /*sample*/) {}
  virtual void on_snapshot(const ClockSnapshot& /*snapshot*/) {}
  virtual void on_end() {}
};

}  // namespace clwitness
