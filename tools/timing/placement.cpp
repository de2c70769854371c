#include <algorithm>
#include <cmath>

#include "tools/timing/timings.h"

namespace clwitness {
namespace {

struct Moment {
  HostTime at = kNoTime;
  std::int64_t error = 0;
};

// Where the anchors around the enqueue call put a reading. `since` gives the time from another.
template <typename Since>
Moment place_by_anchors(std::span<const ClockAnchor> anchors, HostTime entered, Since since) {
  if (anchors.empty() || !is_known(entered)) return {};
  const auto next = std::ranges::lower_bound(anchors, entered, {}, &ClockAnchor::host);
  const ClockAnchor& after = next == anchors.end() ? next[-1] : *next;
  const ClockAnchor& before = next == anchors.begin() ? *next : next[-1];
  const HostTime by_before = before.host + since(before.device);
  const HostTime by_after = after.host + since(after.device);
  const std::int64_t apart = after.host - before.host;
  const std::int64_t error = std::max(before.error, after.error);
  // Anchors that disagree by more than drift have a jump between them.
  if (apart == 0 || std::abs(by_after - by_before) > apart / 100 + 2 * error) {
    return {std::abs(by_after - entered) < std::abs(by_before - entered) ? by_after : by_before,
            error};
  }
  const double share = static_cast<double>(entered - before.host) / static_cast<double>(apart);
  return {by_before + std::llround(share * static_cast<double>(by_after - by_before)), error};
}

}  // namespace

Placement Timings::place(CommandId id) const {
  const CommandColumns& commands = table_.commands;
  const Timing timing = of(id);
  Placement placement;
  if (!timing.finished()) return placement;
  if (timing.basis == Timing::Basis::kIsolated) {
    placement.at[kEnd] = commands.isolated_until[id];
    placement.at[kStart] = placement.at[kEnd] - timing.duration;
    return placement;
  }

  // The counters that can be subtracted from each other.
  std::array<DeviceTime, kCounterCount> values{};
  CounterMask usable = 0;
  for (const Counter counter : kAllCounters) {
    values[counter] = commands.counter[counter][id];
    if (!is_blank(values[counter])) usable |= bit(counter);
  }
  usable &= ~discredited_[id];
  const bool has_both = (usable & kDurationCounters) == kDurationCounters;
  if (timing.timed_as_batch || (has_both && !timing.has_duration())) usable &= kHostCounters;
  const CommandKind& kind = *timing.shape->kind;
  const bool two_clocks = !has(clocks_[kind.id].description->counters, kQueued);
  if (two_clocks && (usable & kExecutionCounters) != 0) usable &= kExecutionCounters;
  if (usable == 0) return placement;

  // The first of them is placed, and kept inside the command's own window.
  const ClockDescription& clock = devices_[kind.device].clock_of(kind.type, first_of(usable));
  const DeviceTime first = values[first_of(usable)];
  const auto since = [&](DeviceTime other) { return scaled_gap(other, first, clock.scale); };
  const HostTime entered = commands.entered[id];
  Moment moment = place_by_anchors(clock.anchors, entered, since);
  HostTime latest = INT64_MAX;
  if (is_known(commands.seen_done[id])) {
    latest = commands.seen_done[id] + since(values[last_of(usable)]);
  }
  if (has(usable, kQueued) && is_known(commands.returned[id])) {
    latest = std::min(latest, commands.returned[id]);
  }
  if (is_known(entered)) {
    if (!is_known(moment.at)) moment.error = latest == INT64_MAX ? 0 : latest - entered;
    moment.at = std::max(std::min(moment.at, latest), entered);
  } else if (latest != INT64_MAX) {
    moment.at = latest;
  } else if (clock.anchors.empty()) {
    moment.at = since(clock.first_reading);
  } else {
    return placement;
  }
  for (const Counter counter : kAllCounters) {
    if (has(usable, counter)) placement.at[counter] = moment.at - since(values[counter]);
  }
  placement.alignment_error = moment.error;
  return placement;
}

}  // namespace clwitness
