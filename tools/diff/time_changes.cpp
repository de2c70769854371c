#include "tools/diff/time_changes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "tools/base/text.h"
#include "tools/diff/diff.h"
#include "tools/diff/noise.h"

namespace clwitness {
namespace {

// Launch overheads that drivers count into a duration wander by about this much.
constexpr std::int64_t kLeastChangeNs = 1000;
// And the host's wake-up after a wait by this much.
constexpr std::int64_t kLeastHostChangeNs = 100'000;
// With fewer runs a side, their ranges lie apart by chance more than one time in twenty.
constexpr std::uint64_t kRunsToShowNoise = 3;

// A duration is the difference of two readings, so it may be off by a tick of the timer.
std::int64_t timer_tick(const DeviceVerdict& device) {
  constexpr std::uint64_t kLongestTick = 1'000'000'000;
  const std::uint64_t tick =
      std::max(device.device.resolution.value_or(0), device.clock.tick.value_or(0));
  return static_cast<std::int64_t>(std::min(tick, kLongestTick));
}

std::optional<double> ratio_of(double a, double b) {
  return a > 0 ? std::optional(b / a) : std::nullopt;
}

Change change_between(const DurationSample& a, const DurationSample& b, const NoiseLimits& limits) {
  constexpr Change kByShift[] = {Change::kUnchanged, Change::kSlower, Change::kFaster,
                                 Change::kTooFew};
  return kByShift[static_cast<std::size_t>(shift_between(a, b, limits))];
}

DurationSample believed_sample(const TimeSide& side) {
  const Distribution& each = side.statistics->believed.each;
  return {each, side.medians != nullptr ? side.medians->believed : each};
}

DurationSample host_sample(const TimeSide& side) {
  const Distribution& each = side.statistics->windows.each;
  return {each, side.medians != nullptr ? side.medians->windows : each};
}

bool is_mostly_zero(const TimeSide& side) {
  return side.statistics->isolated == 0 &&
         side.statistics->zeros * 2 > side.statistics->count - side.statistics->sampled_out;
}

void compare_host_times(TimeChange& time, NoiseLimits limits) {
  const DurationSample a = host_sample(time.a);
  const DurationSample b = host_sample(time.b);
  if (a.durations.empty() || b.durations.empty()) return;
  limits.floor_ns = kLeastHostChangeNs;
  time.host_change = change_between(a, b, limits);
  time.host_ratio = ratio_of(static_cast<double>(a.durations.median()),
                             static_cast<double>(b.durations.median()));
}

void compare(TimeChange& time, const RunDiff& diff, std::size_t comparisons) {
  const auto& [in_a, in_b] = diff.devices[time.command.device];
  if (time.a.statistics == nullptr || time.b.statistics == nullptr || !in_a || !in_b) {
    time.change = time.a.statistics != nullptr ? Change::kOnlyInA : Change::kOnlyInB;
    return;
  }
  const std::int64_t ticks =
      timer_tick(diff.a.verdict.devices[*in_a]) + timer_tick(diff.b.verdict.devices[*in_b]);
  const NoiseLimits limits{diff.threshold, std::max(ticks, kLeastChangeNs), comparisons};
  const bool comparable = time.a.has_believable_median() && time.b.has_believable_median();
  if (comparable) {
    time.change = change_between(believed_sample(time.a), believed_sample(time.b), limits);
  }
  time.doubted = is_mostly_zero(time.a) != is_mostly_zero(time.b) &&
                 !(comparable && time.change == Change::kUnchanged);
  if (!comparable || time.doubted) {
    time.change = Change::kNotComparable;
    return compare_host_times(time, limits);
  }
  time.ratio = ratio_of(static_cast<double>(time.a.statistics->believed.each.median()),
                        static_cast<double>(time.b.statistics->believed.each.median()));
}

TimeSide side_of(const RunSummary& run, const CommandKind& kind, const Variant* variant,
                 const KindStatistics& statistics) {
  const auto found =
      run.medians.find({kind, variant != nullptr ? std::optional(*variant) : std::nullopt});
  return {&statistics, variant, found != run.medians.end() ? &found->second : nullptr};
}

// Joins a variant that is only in A with one that is only in B, where no other has their `key`.
template <typename Key>
void pair_variants(std::vector<TimeChange>& variants, Key key) {
  using Unpaired = std::pair<std::vector<TimeChange*>, std::vector<TimeChange*>>;
  std::map<decltype(key(Variant())), Unpaired> by_key;
  for (TimeChange& time : variants) {
    if (time.b.variant == nullptr) by_key[key(*time.a.variant)].first.push_back(&time);
    if (time.a.variant == nullptr) by_key[key(*time.b.variant)].second.push_back(&time);
  }
  for (const auto& [unused, unpaired] : by_key) {
    const auto& [in_a, in_b] = unpaired;
    if (in_a.size() == 1 && in_b.size() == 1) in_a[0]->b = std::exchange(in_b[0]->b, {});
  }
  std::erase_if(variants, [](const TimeChange& time) {
    return time.a.variant == nullptr && time.b.variant == nullptr;
  });
}

// Editing a kernel changes its program's hash, and tuning it changes its work-group size.
void pair_variants(std::vector<TimeChange>& variants) {
  pair_variants(variants, [](const Variant& v) { return v; });
  pair_variants(variants, [](const Variant& v) { return std::pair(v.global_size, v.local_size); });
  pair_variants(variants, [](const Variant& v) { return std::pair(v.program, v.global_size); });
  pair_variants(variants, [](const Variant& v) { return v.global_size; });
}

double time_moved(const TimeChange& time) {
  if (!time.ratio) return 0;
  const std::int64_t gap =
      time.b.statistics->believed.each.median() - time.a.statistics->believed.each.median();
  return std::abs(static_cast<double>(gap)) * static_cast<double>(time.b.statistics->count);
}

void sort_changes(std::vector<TimeChange>& times) {
  std::ranges::stable_sort(
      times, {}, [](const TimeChange& time) { return std::pair(time.change, -time_moved(time)); });
}

bool is_paired(const TimeChange& time) {
  return time.a.statistics != nullptr && time.b.statistics != nullptr;
}

// What B's further commands add to its time, or its fewer commands take off. Counts have no noise.
double time_of_more_commands(const TimeChange& time, const RunDiff& diff) {
  if (!time.variants.empty()) {
    double sum = 0;
    for (const TimeChange& variant : time.variants) sum += time_of_more_commands(variant, diff);
    // Variants that could not be paired come and go with their noise.
    const bool more = !is_paired(time) || diff.b.per_run(time.b.statistics->count) >
                                              diff.a.per_run(time.a.statistics->count);
    return more ? sum : std::min(sum, 0.0);
  }
  const auto count = [](const TimeSide& side, const RunSummary& run) {
    return side.statistics != nullptr ? run.per_run(static_cast<double>(side.statistics->count))
                                      : 0;
  };
  const double more = count(time.b, diff.b) - count(time.a, diff.a);
  const KindStatistics& statistics = *(more > 0 || !time.a.statistics ? time.b : time.a).statistics;
  return more * static_cast<double>(statistics.believed.each.median());
}

// One median over several sizes or programs moves with their mix, so its variants speak for it.
bool is_slower(const TimeChange& time) {
  if (std::ranges::any_of(time.variants, is_paired)) {
    return std::ranges::any_of(time.variants, is_slower);
  }
  return time.host_change.value_or(time.change) == Change::kSlower;
}

}  // namespace

bool TimeSide::has_believable_median() const {
  // Discredited commands may be the slow ones, so too many of them would bias the rest.
  return statistics->believed.each.count() > 3 * statistics->discredited.each.count();
}

std::vector<TimeChange> compare_times(const RunDiff& diff) {
  std::map<CommandKind, TimeChange> by_command;
  const auto add_run = [&](const RunSummary& run, auto device_side, TimeSide TimeChange::*side) {
    for (const auto& [kind, totals] : run.commands) {
      // Markers and barriers do no work, and on some drivers last as long as they wait.
      if (class_of(kind.type) == CommandClass::kSync) continue;
      const CommandKind command{diff.pair_of(device_side, kind.device), kind.type, kind.name};
      TimeChange& time = by_command.try_emplace(command, TimeChange{command}).first->second;
      time.*side = side_of(run, kind, nullptr, totals.all);
      for (const auto& [variant, statistics] : totals.variants) {
        time.variants.emplace_back(TimeChange{command}).*side =
            side_of(run, kind, &variant, statistics);
      }
    }
  };
  add_run(diff.a, &DevicePair::a, &TimeChange::a);
  add_run(diff.b, &DevicePair::b, &TimeChange::b);

  std::vector<TimeChange> times;
  std::size_t comparisons = 0;
  for (auto& [command, time] : by_command) {
    pair_variants(time.variants);
    comparisons +=
        std::max<std::size_t>(is_paired(time), std::ranges::count_if(time.variants, is_paired));
    times.push_back(std::move(time));
  }
  for (TimeChange& time : times) {
    compare(time, diff, comparisons);
    for (TimeChange& variant : time.variants) compare(variant, diff, comparisons);
    sort_changes(time.variants);
  }
  sort_changes(times);
  return times;
}

std::array<TotalChange, kRunTotals> compare_totals(const RunDiff& diff) {
  using Basis = RepeatedTotal::Basis;
  const bool doubted = std::ranges::any_of(
      diff.times, [](const TimeChange& time) { return time.doubted && time.command.is_kernel(); });
  // Less than this is lost in the run as a whole.
  const double least_change =
      std::min(diff.a.totals[kWallTotal].mean, diff.b.totals[kWallTotal].mean) / 200;
  std::array<TotalChange, kRunTotals> changes;
  for (std::size_t i = 0; i < kRunTotals; ++i) {
    const RepeatedTotal& a = diff.a.totals[i];
    const RepeatedTotal& b = diff.b.totals[i];
    const bool bounds = a.basis == Basis::kHostBound && b.basis == Basis::kHostBound;
    if (!bounds &&
        (std::max(a.basis, b.basis) >= Basis::kHostBound || (doubted && i == kBusyTotal))) {
      changes[i].change = Change::kNotComparable;
      continue;
    }
    const auto exceeds = [&](const RepeatedTotal& slow, const RepeatedTotal& fast) {
      return slow.mean - fast.mean > std::max(fast.mean * diff.threshold, least_change) &&
             slow.least > fast.most;
    };
    changes[i] = {exceeds(b, a)   ? Change::kSlower
                  : exceeds(a, b) ? Change::kFaster
                                  : Change::kUnchanged,
                  ratio_of(a.mean, b.mean)};
  }
  return changes;
}

std::vector<std::string> slowdowns(const RunDiff& diff) {
  std::vector<std::string> found;
  if (diff.totals[kWallTotal].change == Change::kSlower &&
      std::min(diff.a.runs, diff.b.runs) >= kRunsToShowNoise) {
    found.emplace_back("every run of B took longer than every run of A");
  }
  double added = 0;
  for (const TimeChange& time : diff.times) {
    added += time_of_more_commands(time, diff);
    if (is_slower(time)) found.push_back(time.command.phrase() + " got slower");
  }
  if (diff.totals[kBusyTotal].change == Change::kSlower &&
      added > diff.a.totals[kBusyTotal].mean * diff.threshold) {
    found.push_back("B runs more commands, which add " + duration_text(added));
  }
  return found;
}

}  // namespace clwitness
