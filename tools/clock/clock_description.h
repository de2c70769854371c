#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/clock/stamp.h"

namespace clwitness {

// A device reading whose host time is known to within `error` either way.
struct ClockAnchor {
  HostTime host = 0;
  DeviceTime device = 0;
  std::int64_t error = 0;
};

struct RateInterval {
  double low = 0;
  double high = 0;
};

// What the host windows show of one clock of a device.
struct ClockDescription {
  // What it stamps, on a device with several clocks.
  std::vector<CommandType> types;
  CounterMask counters = kEveryCounter;
  // Host nanoseconds in one device count; absent when the windows do not bound it.
  std::optional<RateInterval> rate;
  // What device spans must be multiplied by: 1, unless the unit is proven wrong.
  double scale = 1;
  // The typical uncertainty of placing a counter on the host's clock.
  std::optional<std::int64_t> alignment_error;
  // The tick that the counters were seen to move in.
  std::optional<std::uint64_t> tick;
  // How far coarse ticks and rounding may put a reading from its moment.
  std::int64_t reading_error = 0;
  // "CLOCK_MONOTONIC_RAW", "CLOCK_REALTIME" and so on; empty when the epoch is the device's own.
  std::string follows;
  // Whether the readings lie inside their windows on that clock, or are merely near it.
  bool follows_exactly = false;
  // The first believed reading: the origin of a timeline when there are no host times.
  DeviceTime first_reading = 0;
  // At most a thousand or so, spread over the run, in host order.
  std::vector<ClockAnchor> anchors;
};

}  // namespace clwitness
