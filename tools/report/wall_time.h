#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "tools/report/command_row.h"
#include "tools/report/interval_union.h"
#include "tools/report/recent_queues.h"

// "Write plus kernel plus read is more than my wall time": busy, overlapping, idle and blocked.
namespace clwitness {

// One device in one process, or the sum over like devices and over processes.
struct DeviceWallTime {
  std::uint64_t instances = 0;
  // From the first enqueue call to the last completion, on any device of the process.
  double wall = 0;
  double summed = 0;  // the believed durations, added up
  double busy = 0;    // their union
  // The part of `summed - busy` that lies within in-order queues, where it cannot be concurrency.
  double in_order_overlap = 0;
  // Commands that cannot be placed in time: sampled out, pending, or without usable counters.
  std::uint64_t unplaced = 0;
  double busy_at_most = 0;  // the union when those fill their host windows
  // END - START as the driver tells it, added up over all commands, and over those with findings.
  double claimed = 0;
  double claimed_falsely = 0;
  std::string rule;  // one of those findings

  double overlap() const { return summed - busy; }
  double concurrency() const { return overlap() - in_order_overlap; }
  void merge(const DeviceWallTime& other);
};

struct WallTime {
  std::map<std::size_t, DeviceWallTime> devices;  // by index
  double wall = 0;
  // While some thread was in a call that waited for a device.
  double host_blocked = 0;
  // False for imported tables, which do not show waits.
  bool shows_waits = false;

  // For a part of the run, whose first and last commands may be far apart.
  void shorten_to(double length);
};

class WallTimeBuilder {
 public:
  explicit WallTimeBuilder(const TraceInfo& info) : info_(info) {}

  void add(const CommandRow& row);
  void add_blocked(HostTime entered, HostTime returned);
  // Recording was paused, so any device may have been busy.
  void add_pause(HostTime from, HostTime to);

  WallTime result();

 private:
  struct Extent {
    HostTime first = std::numeric_limits<HostTime>::max();
    HostTime last = kNoTime;

    void include(HostTime time);
    double length() const { return last > first ? static_cast<double>(last - first) : 0; }
  };
  struct DeviceState {
    DeviceWallTime time;
    Extent extent;
    IntervalUnion busy;
    IntervalUnion maybe_busy;
    bool paused = false;
    bool unbounded = false;  // some command has neither counters nor a host window
  };

  void add_unplaced(const CommandRow& row, DeviceState& device);

  const TraceInfo& info_;
  std::map<std::size_t, DeviceState> devices_;
  Extent extent_;
  bool has_host_times_ = false;
  IntervalUnion blocked_;
  RecentQueues<std::optional<HostTime>> queue_ends_;
};

}  // namespace clwitness
