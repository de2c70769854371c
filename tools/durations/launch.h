#pragma once

#include <algorithm>
#include <cmath>

#include "tools/durations/series.h"
#include "tools/proof/contradiction.h"

namespace clwitness::durations {

// What the checks need of one command that ran.
struct Launch {
  const Series* series = nullptr;
  CommandId id = 0;
  std::uint32_t queue = 0;
  std::uint32_t thread = 0;

  // It ran between `ready` and `done`. Any of the four may be kNoTime.
  HostTime entered = kNoTime;
  HostTime returned = kNoTime;
  HostTime ready = kNoTime;
  HostTime done = kNoTime;

  // The rest of this group means something only when `timed`. Spans are in nanoseconds.
  DeviceTime start = 0;
  DeviceTime end = 0;
  std::int64_t duration = 0;
  std::int64_t since_queued = -1;  // until START; negative unless it fits in the host's window
  std::int64_t since_submit = -1;  // likewise
  // The least of the host's window that is no launch cost; negative unless it was run alone.
  std::int64_t alone = -1;

  bool timed = false;
  bool in_order = false;
  bool first = false;  // of its series
  // Something that the trace does not time may have delayed its start.
  bool held = false;

  const Row& row() const { return *series->row; }
  bool bounded() const { return is_known(ready) && is_known(done); }
  std::int64_t window() const { return done - ready; }
  // Its counters can lie inside its window, so they can tell where its neighbours ran.
  bool fits() const { return timed && bounded() && duration <= window() + window() / 64; }
};

// From one reading to another, in nanoseconds. Under 2^60 in size, like a HostTime.
inline std::int64_t span_ns(DeviceTime from, DeviceTime to, double unit) {
  constexpr std::int64_t kFar = std::int64_t{1} << 60;
  const std::int64_t counts = std::clamp(device_gap(from, to), -kFar, kFar);
  if (unit == 1) return counts;
  return std::llround(std::clamp(static_cast<double>(counts) * unit, -0x1p60, 0x1p60));
}

// From the END of one to the START of the other; negative when they overlap.
inline std::int64_t gap_between(const Launch& earlier, const Launch& later) {
  return span_ns(earlier.end, later.start, later.row().unit);
}

// Whether the two ran one after the other, and were stamped by the same clock.
inline bool follows_on_queue(const Launch& earlier, const Launch& later) {
  return later.queue == earlier.queue && later.in_order &&
         std::abs(gap_between(earlier, later)) <= later.done - earlier.ready;
}

Launch launch_of(const Command& command, const Series& series);

// START or END of a timed launch.
WitnessStamp stamp_of(const Launch& launch, Counter counter);

}  // namespace clwitness::durations
