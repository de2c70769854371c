#include "tools/diff/diff.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "tools/diff/noise.h"

namespace clwitness {
namespace {

// Launch overheads that drivers count into a duration wander by about this much.
constexpr std::int64_t kLeastChangeNs = 1000;

using Side = std::optional<std::size_t> DevicePair::*;

// By driver, then by name, since comparing driver versions is the point. When one device is then
// left on each side, those two are what the user came to compare.
std::vector<DevicePair> pair_devices(const std::vector<DeviceVerdict>& a,
                                     const std::vector<DeviceVerdict>& b) {
  std::vector<DevicePair> pairs;
  for (std::size_t i = 0; i < a.size(); ++i) pairs.push_back({.a = i});
  std::vector<std::size_t> unpaired;
  for (std::size_t i = 0; i < b.size(); ++i) unpaired.push_back(i);

  const auto pair_up = [&](auto same) {
    std::erase_if(unpaired, [&](std::size_t in_b) {
      for (std::size_t i = 0; i < a.size(); ++i) {
        if (pairs[i].b || !same(a[i].device, b[in_b].device)) continue;
        pairs[i].b = in_b;
        return true;
      }
      return false;
    });
  };
  pair_up([](const Device& x, const Device& y) { return x == y; });
  pair_up([](const Device& x, const Device& y) { return x.name == y.name; });
  if (unpaired.size() == 1 && a.size() == b.size()) {
    pair_up([](const Device&, const Device&) { return true; });
  }
  for (const std::size_t in_b : unpaired) pairs.push_back({.b = in_b});
  return pairs;
}

std::size_t pair_of(const std::vector<DevicePair>& pairs, Side side, std::size_t device) {
  return std::ranges::find(pairs, device, side) - pairs.begin();
}

// Whether a run in which `finding` did not occur gave it the chance to.
bool was_tested(const Finding& finding, const RunSummary& run,
                const std::optional<std::size_t>& device) {
  return device &&
         could_show_fault(run.verdict.devices[*device], finding.command_types, finding.counters);
}

void classify(FindingChange& change, const RunDiff& diff) {
  using Kind = FindingChange::Kind;
  const DevicePair& pair = diff.devices[change.device];
  if (change.a && change.b) {
    const bool same = change.a->level == change.b->level &&
                      change.a->command_types == change.b->command_types &&
                      change.a->counters == change.b->counters;
    change.kind = same ? Kind::kUnchanged : Kind::kChanged;
  } else if (change.a) {
    change.kind = Kind::kDisappeared;
    change.tested_in_both = was_tested(*change.a, diff.b, pair.b);
  } else if (change.b) {
    change.kind = Kind::kAppeared;
    change.tested_in_both = was_tested(*change.b, diff.a, pair.a);
  }
}

std::vector<FindingChange> compare_findings(const RunDiff& diff) {
  std::map<std::pair<std::size_t, std::string>, FindingChange> by_rule;
  const auto change_of = [&](Side side, const Finding& finding) -> FindingChange& {
    const std::size_t device = pair_of(diff.devices, side, finding.device);
    const FindingChange fresh = {.device = device, .rule = finding.rule};
    return by_rule.try_emplace({device, finding.rule}, fresh).first->second;
  };
  for (const Finding& finding : diff.a.verdict.findings) {
    change_of(&DevicePair::a, finding).a = &finding;
  }
  for (const Finding& finding : diff.b.verdict.findings) {
    change_of(&DevicePair::b, finding).b = &finding;
  }
  std::vector<FindingChange> changes;
  for (auto& [key, change] : by_rule) {
    classify(change, diff);
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, {}, &FindingChange::kind);
  return changes;
}

bool comparable(const TimeChange& change) {
  return change.a != nullptr && change.b != nullptr && has_believable_median(*change.a) &&
         has_believable_median(*change.b);
}

// A duration is the difference of two readings, so it may be off by a step of the timer.
std::int64_t timer_step(const DeviceVerdict& device) {
  constexpr std::uint64_t kLongestStep = 1'000'000'000;
  const std::uint64_t step =
      std::max(device.device.resolution.value_or(0), device.clock.tick.value_or(0));
  return static_cast<std::int64_t>(std::min(step, kLongestStep));
}

DurationSample sample_of(const RunSummary& run, std::size_t device, const CommandKind& command,
                         const KindStatistics& statistics) {
  const auto medians = run.process_medians.find({device, command.type, command.name});
  const Distribution& durations = statistics.believed.each;
  return {durations, medians != run.process_medians.end() ? medians->second : durations};
}

TimeChange::Kind kind_of(const TimeChange& change, const RunDiff& diff, std::size_t comparisons) {
  using Kind = TimeChange::Kind;
  const auto& [in_a, in_b] = diff.devices[change.command.device];
  if (change.b == nullptr || !in_b) return Kind::kOnlyInA;
  if (change.a == nullptr || !in_a) return Kind::kOnlyInB;
  if (!comparable(change)) return Kind::kNotComparable;
  const std::int64_t steps =
      timer_step(diff.a.verdict.devices[*in_a]) + timer_step(diff.b.verdict.devices[*in_b]);
  const Shift shift = shift_between(sample_of(diff.a, *in_a, change.command, *change.a),
                                    sample_of(diff.b, *in_b, change.command, *change.b),
                                    {diff.threshold, std::max(steps, kLeastChangeNs), comparisons});
  constexpr Kind kByShift[] = {Kind::kUnchanged, Kind::kSlower, Kind::kFaster, Kind::kTooFew};
  return kByShift[static_cast<std::size_t>(shift)];
}

double time_moved(const TimeChange& change) {
  if (!comparable(change)) return 0;
  const std::int64_t gap = change.b->believed.each.median() - change.a->believed.each.median();
  return std::abs(static_cast<double>(gap)) * static_cast<double>(change.b->count);
}

std::vector<TimeChange> compare_times(const RunDiff& diff) {
  std::map<CommandKind, TimeChange> by_command;
  const auto change_of = [&](Side side, CommandKind command) -> TimeChange& {
    command.device = pair_of(diff.devices, side, command.device);
    return by_command.try_emplace(command, TimeChange{.command = command}).first->second;
  };
  for (const auto& [command, statistics] : diff.a.commands) {
    change_of(&DevicePair::a, command).a = &statistics;
  }
  for (const auto& [command, statistics] : diff.b.commands) {
    change_of(&DevicePair::b, command).b = &statistics;
  }
  std::vector<TimeChange> changes;
  for (const auto& [command, change] : by_command) {
    // Markers and barriers do no work, and on some drivers last as long as they wait.
    if (class_of(command.type) != CommandClass::kSync) changes.push_back(change);
  }
  const auto comparisons = static_cast<std::size_t>(std::ranges::count_if(changes, comparable));
  for (TimeChange& change : changes) change.kind = kind_of(change, diff, comparisons);
  std::ranges::stable_sort(changes, {}, [](const TimeChange& change) {
    return std::pair(change.kind, -time_moved(change));
  });
  return changes;
}

}  // namespace

bool has_believable_median(const KindStatistics& statistics) {
  // Discredited commands may be the slow ones, so too many of them would bias the rest.
  return statistics.believed.each.count() > 3 * statistics.discredited.each.count();
}

std::optional<double> median_ratio(const TimeChange& change) {
  if (!comparable(change) || change.a->believed.each.median() <= 0) return std::nullopt;
  return static_cast<double>(change.b->believed.each.median()) /
         static_cast<double>(change.a->believed.each.median());
}

RunDiff diff_runs(const RunSummary& a, const RunSummary& b, double threshold) {
  RunDiff diff = {a, b, threshold, pair_devices(a.verdict.devices, b.verdict.devices)};
  diff.findings = compare_findings(diff);
  diff.times = compare_times(diff);
  return diff;
}

}  // namespace clwitness
