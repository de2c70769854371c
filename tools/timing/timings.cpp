#include "tools/timing/timings.h"

#include <boost/pending/disjoint_sets.hpp>
#include <cmath>

namespace clwitness {
namespace {

// How much a finding matters to a command that it covers.
auto gravity(const Finding& finding) {
  return std::tuple(finding.affects_durations && !finding.factor, finding.affects_durations,
                    finding.level);
}

}  // namespace

Timings::Timings(const Table& table, std::span<const DeviceVerdict> devices,
                 std::span<const Finding> findings)
    : table_(table), devices_(devices), findings_(findings) {
  for (const CommandKind& kind : table.kinds) {
    const DeviceVerdict& device = devices[kind.device];
    const ClockDescription& clock = device.clock_of(kind.type);
    const std::uint64_t tick = clock.tick.value_or(device.device.resolution.value_or(1));
    clocks_.push_back(
        {&clock, static_cast<std::int64_t>(std::min<std::uint64_t>(tick, INT32_MAX))});
  }
  for (std::size_t index = 0; index < findings.size(); ++index) {
    apply(findings[index], index + 1);
  }
  find_shared_windows();
  if (std::ranges::any_of(devices, [](const auto& one) { return one.calibration.has_value(); }))
    examine_waits();
  estimator_ = Estimator(*this);
}

std::int64_t Timings::scaled_gap(DeviceTime from, DeviceTime to, double scale) {
  constexpr std::int64_t kFar = std::int64_t{1} << 60;
  const std::int64_t gap = std::clamp(device_gap(from, to), -kFar, kFar);
  if (scale == 1) return gap;
  return std::llround(std::clamp(static_cast<double>(gap) * scale, -0x1p60, 0x1p60));
}

void Timings::apply(const Finding& finding, std::uint16_t number) {
  for (const Coverage& cover : finding.covers) {
    const CounterMask spoilt = cover.effect == Effect::kWrong     ? cover.counters
                               : cover.effect == Effect::kShifted ? kHostCounters
                                                                  : 0;
    const bool wrong = spoils_duration(cover.effect, cover.counters);
    cover.commands.for_each([&](CommandId id) {
      discredited_.set(id, discredited_[id] | spoilt);
      const std::uint16_t before = gravest_[id];
      if (before == 0 || std::pair(wrong, gravity(finding)) >
                             std::pair(wrong_[id], gravity(findings_[before - 1]))) {
        gravest_.set(id, number);
        wrong_.set(id, wrong);
      }
    });
  }
}

// A batch is a run of a queue's commands whose windows overlap.
void Timings::find_shared_windows() {
  const Column<CommandId, kNoCommand>& next = table_.commands.next_on_queue;
  boost::disjoint_sets_with_storage<> groups(table_.kinds.size());
  for (const auto& [queue, commands] : table_.queues) {
    for (CommandId first = commands.first, end = first; first != kNoCommand; first = end) {
      const CommandKind* kernel = nullptr;
      bool mixed = false;
      HostTime until = kNoTime;
      for (; end != kNoCommand; end = next[end]) {
        const Interval window = window_of(end);
        if (end != first && window.begin >= until) break;
        if (!window.known()) continue;
        until = std::max(until, window.end);
        const CommandKind& kind = *table_.shape_of(end).kind;
        if (&kind == kernel || !kind.is_kernel()) continue;
        if (kernel != nullptr) groups.union_set(kernel->id, kind.id);
        mixed |= kernel != nullptr;
        kernel = &kind;
      }
      for (CommandId id = first; kernel != nullptr && id != end; id = next[id]) {
        if (mixed || table_.shape_of(id).kind != kernel) shares_window_.set(id, true);
      }
    }
  }
  for (const CommandKind& kind : table_.kinds) groups_.push_back(groups.find_set(kind.id));
}

Interval Timings::window_of(CommandId id) const {
  const CommandColumns& commands = table_.commands;
  Interval window = {std::max(commands.entered[id], commands.released[id]),
                     commands.implied_done[id]};
  if (const HostTime ended = commands.isolated_until[id]; is_known(ended)) {
    window = {std::max(window.begin, commands.isolated_from[id]),
              is_known(window.end) ? std::min(window.end, ended) : ended};
  }
  if (window.end < window.begin) window.end = kNoTime;
  return window;
}

Timing::Progress Timings::progress_of(CommandId id, const Shape& shape,
                                      const Interval& window) const {
  const Outcome outcome = table_.commands.outcome[id];
  if (outcome == Outcome::kFailed || shape.kind == nullptr) return Timing::Progress::kFailed;
  if (outcome == Outcome::kTimed || is_known(window.end)) return Timing::Progress::kFinished;
  // An imported table need not show the wait, and neither does a gap.
  const bool may_be_unseen =
      table_.info.process.imported() || shape.blocking ||
      (outcome == Outcome::kUntimed && !table_.gaps.empty() &&
       (table_.commands.gaps_before[id] < table_.gaps.size() || !table_.gaps.back().ended));
  return may_be_unseen ? Timing::Progress::kFinished : Timing::Progress::kUnfinished;
}

void Timings::take_counters(CommandId id, Timing& timing) const {
  const CommandColumns& commands = table_.commands;
  const Reading start = commands.reading(id, kStart);
  const Reading end = commands.reading(id, kEnd);
  if (!start.has_value() || !end.has_value()) return;
  const auto& [clock, tick] = clocks_[timing.shape->kind->id];
  const std::int64_t duration = scaled_gap(start.value, end.value, clock->scale);
  timing.reported = duration;
  if (is_blank(start.value) || is_blank(end.value) || timing.timed_as_batch) return;
  if ((discredited_[id] & kDurationCounters) != 0) return;

  // It may not fit even on an honest driver: a system clock can be stepped while a command runs.
  const std::int64_t slack =
      2 * clock->reading_error + std::abs(duration) / (1'000'000 / kProofDriftPpm);
  const Interval seen = {commands.entered[id], commands.seen_done[id]};
  if (duration < -slack || (seen.known() && duration - slack > seen.length())) return;
  timing.basis = clock->scale == 1 ? Timing::Basis::kMeasured : Timing::Basis::kCorrected;
  timing.duration = std::max<std::int64_t>(duration, 0);
  timing.duration_error = tick;
  apply_calibration(id, timing);
}

Timing Timings::of(CommandId id) const {
  const CommandColumns& commands = table_.commands;
  Timing timing{.shape = &table_.shape_of(id), .window = window_of(id)};
  timing.progress = progress_of(id, *timing.shape, timing.window);
  if (!timing.finished()) return timing;

  timing.first_launch = commands.first_launch[id];
  timing.timed_as_batch = commands.shares_counters[id];
  timing.shares_window = shares_window_[id];
  if (const HostTime from = commands.running_from[id]; is_known(from)) {
    timing.at_least = std::max<std::int64_t>(commands.running_until[id] - from, 0);
  }
  if (const std::uint16_t number = gravest_[id]; number != 0) {
    timing.finding = &findings_[number - 1];
    timing.wrong = wrong_[id];
  }
  take_counters(id, timing);
  if (const Interval alone = {commands.isolated_from[id], commands.isolated_until[id]};
      alone.known() && !timing.has_duration()) {
    timing.basis = Timing::Basis::kIsolated;
    timing.duration = std::max<std::int64_t>(alone.length() - commands.launch_cost[id], 0);
    timing.duration_error = commands.launch_cost_error[id];
  } else if (timing.window.known() && !timing.has_duration()) {
    timing.basis = Timing::Basis::kHostBound;
    timing.duration = timing.window.length();
  }
  estimator_.complete(id, timing);
  return timing;
}

}  // namespace clwitness
