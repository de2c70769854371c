#pragma once

#include <vector>

#include "tools/clock/stamp.h"
#include "tools/model/call.h"

namespace clwitness {

// What the system's clocks did during a run. An honest driver may stamp with any of them, so their
// steps, slews and suspends excuse the same in a device's clock.
class SystemClocks {
 public:
  static constexpr std::int64_t kAnyAmount = std::int64_t{1} << 62;

  // In order of time.
  void add(const ClockSnapshot& snapshot);
  // No closing snapshot will come, so anything may have happened after the last.
  void leave_open();
  // The same for the time before the first snapshot, once a ring has overwritten earlier ones.
  void leave_start_open();

  // Whether the reading is that of a clock that can be stepped, slewed or suspended.
  bool is_read_by(const Stamp& stamp) const;

  bool disturbed() const { return !disturbances_.empty(); }
  bool left_open() const { return disturbed() && disturbances_.back().to == INT64_MAX; }

  // Whether more happened between two times than NTP's ordinary correction of frequency.
  bool upset(HostTime from, HostTime to) const;

  // How far a system clock may have moved against the host's between two times: 0 when they were
  // calm, kAnyAmount across a suspend. An unknown time stands for the start or end of the run.
  std::int64_t allowance(HostTime from, HostTime to) const;

  const std::vector<ClockSnapshot>& snapshots() const { return snapshots_; }

 private:
  struct Disturbance {
    HostTime from;
    HostTime to;
    __int128 total;  // of this one and all before it
  };

  void add_disturbance(HostTime from, HostTime to, std::int64_t amount);

  std::vector<Disturbance> disturbances_;
  std::vector<ClockSnapshot> snapshots_;
};

}  // namespace clwitness
