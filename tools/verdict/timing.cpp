#include "tools/verdict/timing.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "tools/clock/stamp.h"

namespace clwitness {
namespace {

std::int64_t scaled_gap(DeviceTime from, DeviceTime to, double scale) {
  constexpr std::int64_t kFar = std::int64_t{1} << 60;
  const std::int64_t gap = std::clamp(device_gap(from, to), -kFar, kFar);
  if (scale == 1) return gap;
  return std::llround(std::clamp(static_cast<double>(gap) * scale, -0x1p60, 0x1p60));
}

// It may not even on an honest driver: a system clock can be stepped while a command runs.
bool duration_fits(const Command& command, const ClockDescription& clock) {
  const std::int64_t duration =
      scaled_gap(command.counters[kStart].value, command.counters[kEnd].value, clock.scale);
  const std::int64_t slack = 2 * clock.reading_error + std::abs(duration) / 100;
  const bool bounded = is_known(command.entered) && is_known(command.seen_done);
  return duration >= -slack &&
         (!bounded || duration - slack <= command.seen_done - command.entered);
}

// How much a finding matters to a command that it covers.
auto gravity(const Finding& finding) {
  return std::tuple(finding.affects_durations && !finding.factor, finding.affects_durations,
                    finding.level);
}

// The counters that the finding leaves of these. Absent when it does not cover the command.
std::optional<CounterMask> left_by(const Finding& finding, const Command& command,
                                   CounterMask counters) {
  std::optional<CounterMask> left;
  for (const Coverage& cover : finding.covers) {
    if (!cover.contains(command.id, command.shape->type, command.shape->name)) continue;
    if (cover.effect == Effect::kWrong) counters &= ~cover.counters;
    if (cover.effect == Effect::kShifted) counters &= kExecutionCounters;
    left = counters;
  }
  return left;
}

// The counters that can be subtracted from each other. Sets the gravest finding on the way.
CounterMask believable_counters(const Command& command, const FileVerdict& file, Timing& timing) {
  CounterMask counters = 0;
  for (const Counter counter : kAllCounters) {
    const Reading& reading = command.counters[counter];
    if (reading.has_value() && !is_blank(reading.value)) counters |= bit(counter);
  }
  if (command.shares_counters) counters &= kHostCounters;
  const std::size_t device = command.shape->queue.device;
  for (const Finding& finding : file.findings) {
    if (finding.device != device || finding.level == Level::kAdvice) continue;
    const std::optional<CounterMask> left = left_by(finding, command, counters);
    if (!left) continue;
    counters = *left;
    if (timing.finding == nullptr || gravity(finding) > gravity(*timing.finding)) {
      timing.finding = &finding;
    }
  }
  const ClockDescription& clock = file.devices[device].clock_of(command.shape->type);
  if (has(counters, kStart) && has(counters, kEnd) && !duration_fits(command, clock)) {
    counters &= kHostCounters;
  }
  const bool two_clocks = !has(clock.counters, kQueued);
  return two_clocks && (counters & kExecutionCounters) != 0 ? counters & kExecutionCounters
                                                            : counters;
}

struct Placement {
  HostTime at = kNoTime;
  std::int64_t error = 0;
};

// Where the anchors around the enqueue call put a reading.
Placement place_by_anchors(DeviceTime value, HostTime entered, const ClockDescription& clock) {
  const std::vector<ClockAnchor>& anchors = clock.anchors;
  if (anchors.empty() || !is_known(entered)) return {};
  const auto next = std::ranges::lower_bound(anchors, entered, {}, &ClockAnchor::host);
  const ClockAnchor& after = next == anchors.end() ? next[-1] : *next;
  const ClockAnchor& before = next == anchors.begin() ? *next : next[-1];
  const HostTime by_before = before.host + scaled_gap(before.device, value, clock.scale);
  const HostTime by_after = after.host + scaled_gap(after.device, value, clock.scale);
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

// The host time of the command's first believable counter, kept inside the command's own window.
Placement place(const Command& command, CounterMask counters, const ClockDescription& clock) {
  const DeviceTime first = command.counters[first_of(counters)].value;
  Placement placement = place_by_anchors(first, command.entered, clock);

  HostTime latest = INT64_MAX;
  if (is_known(command.seen_done)) {
    const DeviceTime last = command.counters[last_of(counters)].value;
    latest = command.seen_done - scaled_gap(first, last, clock.scale);
  }
  if (has(counters, kQueued) && is_known(command.returned))
    latest = std::min(latest, command.returned);
  if (is_known(command.entered)) {
    if (!is_known(placement.at))
      placement.error = latest == INT64_MAX ? 0 : latest - command.entered;
    placement.at = std::max(std::min(placement.at, latest), command.entered);
  } else if (latest != INT64_MAX) {
    placement.at = latest;
  } else if (clock.anchors.empty()) {
    placement.at = scaled_gap(clock.first_reading, first, clock.scale);
  }
  return placement;
}

}  // namespace

Timing timing_of(const Command& command, const FileVerdict& file) {
  Timing timing;
  if (command.outcome == Outcome::kFailed || command.shape->queue.id == 0) return timing;
  // A trace that is still being written may have grown since it was checked.
  const bool judged = command.shape->queue.device < file.devices.size();
  const CounterMask counters = judged ? believable_counters(command, file, timing) : 0;

  if (counters != 0) {
    const ClockDescription& clock =
        file.devices[command.shape->queue.device].clock_of(command.shape->type, first_of(counters));
    const double scale = clock.scale;
    const Placement placement = place(command, counters, clock);
    const DeviceTime first = command.counters[first_of(counters)].value;
    for (const Counter counter : kAllCounters) {
      if (!has(counters, counter) || !is_known(placement.at)) continue;
      timing.at[counter] = placement.at + scaled_gap(first, command.counters[counter].value, scale);
    }
    timing.alignment_error = placement.error;
    if (has(counters, kStart) && has(counters, kEnd)) {
      timing.basis = scale == 1 ? Timing::Basis::kMeasured : Timing::Basis::kCorrected;
      timing.duration = std::max<std::int64_t>(
          scaled_gap(command.counters[kStart].value, command.counters[kEnd].value, scale), 0);
      return timing;
    }
  }
  if (const std::optional<Isolation>& alone = command.isolation) {
    timing.basis = Timing::Basis::kIsolated;
    timing.duration = std::max<std::int64_t>(alone->ended - alone->began - alone->launch_cost, 0);
    timing.duration_error = alone->launch_cost_error;
    timing.at = {kNoTime, kNoTime, alone->ended - timing.duration, alone->ended, kNoTime};
  } else if (is_known(command.entered) && is_known(command.implied_done)) {
    timing.basis = Timing::Basis::kHostBound;
    timing.duration = command.implied_done - command.entered;
  }
  return timing;
}

}  // namespace clwitness
