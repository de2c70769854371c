#include "tools/diff/changes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "tools/diff/diff.h"

namespace clwitness {
namespace {

// One or two runs show little of the noise between runs. It is then taken to be under this factor,
// beyond the quartiles of the launches, where there are enough of those.
constexpr double kWorstNoise = 3;
constexpr double kFewestLaunches = 5;

// As a share of the total. A few launches may all be rounded the same way, and many will not be.
double timer_error(const SideCosts& side) {
  return side.sum.commands.error / side.sum.time.total *
         std::min(1.0, 4 / std::sqrt(side.launches()));
}

// One figure of a run's cost.
using Figure = std::function<double(const Cost&)>;

Series series_of(const TimeChange& row, std::size_t side, const Figure& figure) {
  const SideCosts& costs = row.sides[side];
  Series series;
  for (std::size_t run = 0; run < costs.runs.size(); ++run) {
    const std::uint64_t count = row.per_launch ? costs.runs[run]->commands.count : 1;
    if (count == 0) continue;
    series.times.push_back(figure(*costs.runs[run]) / static_cast<double>(count));
    series.places.push_back(costs.places[run]);
  }
  return series;
}

double typical_of(const TimeChange& row, std::size_t side, const Figure& figure) {
  return typical(series_of(row, side, figure).times);
}

class Judge {
 public:
  explicit Judge(const RunDiff& diff) : diff_(diff) {}

  // One row for each subject of either side.
  std::map<Subject, TimeChange> rows() const {
    std::map<Subject, TimeChange> rows;
    for (std::size_t side = 0; side < 2; ++side) {
      for (const auto& [subject, details] : diff_.sides[side].details) {
        Subject paired = subject;
        if (paired.kind) paired.kind->device = diff_.pair_of(side, paired.kind->device);
        rows.try_emplace(paired, TimeChange{paired}).first->second.sides[side] =
            costs_of(side, subject, details);
      }
    }
    return rows;
  }

  // `rows` share the risk. With `doubt_changes`, the device's counters as a whole are in doubt.
  void decide(TimeChange& row, std::size_t rows, bool doubt_changes) const {
    const auto& [a, b] = row.sides;
    if (a.subject == nullptr && b.subject == nullptr) return;
    if (a.subject == nullptr || b.subject == nullptr) {
      row.change = a.subject != nullptr ? Change::kOnlyInA : Change::kOnlyInB;
      row.by_host = !a.sum.time.known || !b.sum.time.known;
      return;
    }
    const bool whole = has_whole_run(0, row.subject);
    row.per_launch = !whole || a.sum.commands.unfinished + b.sum.commands.unfinished > 0;
    if (whole != has_whole_run(1, row.subject) || (row.per_launch && !row.subject.kind)) return;
    if (row.per_launch && std::min(a.launches(), b.launches()) == 0) return;

    // A row may be judged by two measures.
    const double risk = diff_.risk() / static_cast<double>(2 * std::max<std::size_t>(rows, 1));
    if (a.sum.time.known && b.sum.time.known) {
      decide_by_measure(row, risk);
      const double ratio = row.estimate ? row.estimate->ratio : 1;
      const bool moved = std::abs(std::log(ratio)) > std::log1p(diff_.options.threshold);
      row.doubted = a.sum.commands.count > 0 && b.sum.commands.count > 0 &&
                    ((a.sum.time.total == 0) != (b.sum.time.total == 0) ||
                     (moved && (doubt_changes || waits_stood_still(row, risk))));
      if (!row.doubted) return;
    }
    row.change = Change::kNotComparable;
    row.estimate.reset();
    row.by_quartile = false;
    row.by_host = a.sum.host.known && b.sum.host.known;
    if (row.by_host) decide_by_measure(row, risk);
  }

 private:
  bool is_whole(const Run& run, const Subject& subject) const {
    const Selection& selection = diff_.options.selection;
    if (selection.from != kNoTime || selection.to != Selection::kNoEnd) return false;
    const bool in_region = !subject.region.empty() || !selection.region.empty();
    return run.extent <= (in_region ? Run::Extent::kLive : Run::Extent::kWhole);
  }

  bool has_whole_run(std::size_t side, const Subject& subject) const {
    return std::ranges::any_of(diff_.sides[side].runs,
                               [&](const Run& run) { return is_whole(run, subject); });
  }

  // From the whole runs, or else from all.
  SideCosts costs_of(std::size_t side, const Subject& subject, const Details& details) const {
    static const Cost kNothing;
    const std::vector<Run>& runs = diff_.sides[side].runs;
    const std::vector<Run>& others = diff_.sides[1 - side].runs;
    const bool choose = has_whole_run(side, subject);
    SideCosts costs = {&subject, &details};
    for (const Run& run : runs) {
      if (choose && !is_whole(run, subject)) continue;
      const auto found = run.costs.find(subject);
      costs.sum += *costs.runs.emplace_back(found != run.costs.end() ? &found->second : &kNothing);
      // Where the clock does not say, A came first.
      const auto later = std::ranges::lower_bound(others, run.began + side, {}, &Run::began);
      costs.places.push_back(static_cast<double>((&run - runs.data()) + (later - others.begin())));
    }
    return costs;
  }

  RatioEstimate estimate(const TimeChange& row, const Figure& figure, double risk) const {
    const Series a = series_of(row, 0, figure);
    const Series b = series_of(row, 1, figure);
    const std::size_t pairs = std::max(diff_.sides[0].runs.size(), diff_.sides[1].runs.size());
    const bool paired = diff_.options.paired && a.times.size() == pairs && b.times.size() == pairs;
    return paired ? ratio_of_pairs(a.times, b.times, risk) : ratio_of_series(a, b, risk);
  }

  void decide_by_measure(TimeChange& row, double risk) const {
    const auto part = [measure = row.measure()](double Measure::*field) {
      return [=](const Cost& cost) { return cost.*measure.*field; };
    };
    const auto total = part(&Measure::total);
    const auto quick = part(&Measure::quick);
    const auto slow = part(&Measure::slow);
    const auto& [a, b] = row.sides;
    if (total(a.sum) == 0 || total(b.sum) == 0) {
      if (total(a.sum) == total(b.sum)) row.change = Change::kUnchanged;
      return;
    }
    RatioEstimate found = estimate(row, total, risk);
    if (found.runs < 3 && std::min(a.launches(), b.launches()) >= kFewestLaunches) {
      const double low = typical_of(row, 1, quick) / typical_of(row, 0, slow) / kWorstNoise;
      const double high = typical_of(row, 1, slow) / typical_of(row, 0, quick) * kWorstNoise;
      found.low = std::max(found.low, std::min(low, found.ratio));
      found.high = std::min(found.high, std::max(high, found.ratio));
    }
    // Nothing shows whether a lone run was disturbed, except the launches that were spared.
    if (found.runs == 1 && quick(a.sum) > 0 && quick(b.sum) > 0) {
      const double spared = typical_of(row, 1, quick) / typical_of(row, 0, quick);
      found.low = std::min(found.low, spared);
      found.high = std::max(found.high, spared);
    }
    const double rounding = row.by_host ? 1 : 1 + timer_error(a) + timer_error(b);
    found.widen(rounding);

    // A busy machine spares some launches. They may speak for a total that does not contradict
    // them.
    const double threshold = diff_.options.threshold;
    if (found.shift(threshold) == Shift::kUndecided && 2 * quick(a.sum) > total(a.sum) &&
        2 * quick(b.sum) > total(b.sum)) {
      RatioEstimate spared = estimate(row, quick, risk);
      spared.widen(rounding);
      row.by_quartile = spared.shift(threshold) < Shift::kUndecided && found.low < spared.ratio &&
                        spared.ratio < found.high;
      if (row.by_quartile) found = spared;
    }
    const auto change = static_cast<Change>(found.shift(threshold));
    // Work that failed takes no time, so only the side that fails more can be shown the slower.
    const double more_failures =
        diff_.sides[1].failures(row.subject.kind) - diff_.sides[0].failures(row.subject.kind);
    if (more_failures != 0 && change != (more_failures > 0 ? Change::kSlower : Change::kFaster)) {
      row.by_quartile = false;
      return;
    }
    row.estimate = found;
    row.change = change;
  }

  // Whether the host waited as long on both sides, and the time that the counters gained or lost is
  // only time in which it waited for nothing. A host that came late to its waits shows neither.
  bool waits_stood_still(const TimeChange& row, double risk) const {
    const double time = typical_of(row, 0, [](const Cost& cost) { return cost.time.total; });
    const double change = time * (row.estimate->ratio - 1);
    const double unexplained =
        typical_of(row, 1, &Cost::unexplained) - typical_of(row, 0, &Cost::unexplained);
    if (unexplained / change > -0.5) return false;
    const RatioEstimate waits = estimate(row, &Cost::waited, risk);
    // Without an interval, only a change that is much of the wait counts.
    const double reach =
        waits.runs >= 3 ? std::max(waits.high - 1, 1 - waits.low) : std::abs(waits.ratio - 1) + 0.1;
    return reach * typical_of(row, 0, &Cost::waited) < std::abs(change) / 2;
  }

  const RunDiff& diff_;
};

// Joins a variant that is only in A with one that is only in B, where no other has their `key`.
template <typename Key>
void pair_variants(std::vector<TimeChange>& variants, Key key) {
  std::map<decltype(key(Variant())), std::array<std::vector<TimeChange*>, 2>> unpaired;
  for (TimeChange& row : variants) {
    for (std::size_t side = 0; side < 2; ++side) {
      if (row.sides[1 - side].subject != nullptr) continue;
      unpaired[key(row.subject.variant.value_or(Variant()))][side].push_back(&row);
    }
  }
  for (const auto& [unused, rows] : unpaired) {
    if (rows[0].size() != 1 || rows[1].size() != 1) continue;
    rows[0][0]->sides[1] = std::exchange(rows[1][0]->sides[1], {});
  }
  std::erase_if(variants, [](const TimeChange& row) {
    return row.sides[0].subject == nullptr && row.sides[1].subject == nullptr;
  });
}

// Editing a kernel changes its program's hash, and tuning it changes its work-group size.
void pair_variants(std::vector<TimeChange>& variants) {
  pair_variants(variants, [](const Variant& v) { return std::pair(v.global_size, v.local_size); });
  pair_variants(variants, [](const Variant& v) { return std::pair(v.program, v.global_size); });
  pair_variants(variants, [](const Variant& v) { return v.global_size; });
  pair_variants(variants, [](const Variant& /*any*/) { return 0; });
}

void sort_changes(std::vector<TimeChange>& rows) {
  std::multimap<double, TimeChange> sorted;
  for (TimeChange& row : rows) {
    sort_changes(row.parts);
    sorted.emplace(-std::abs(row.time(1) - row.time(0)), std::move(row));
  }
  rows.clear();
  for (auto& [moved, row] : sorted) rows.push_back(std::move(row));
}

}  // namespace

std::string_view change_name(Change change) {
  constexpr std::string_view kNames[] = {"slower",         "faster",    "undecided", "unchanged",
                                         "not-comparable", "only-in-a", "only-in-b"};
  return kNames[static_cast<std::size_t>(change)];
}

double SideCosts::launches() const {
  return runs.empty() ? 0
                      : static_cast<double>(sum.commands.count) / static_cast<double>(runs.size());
}

std::vector<double> SideCosts::totals(Measure Cost::*measure) const {
  std::vector<double> all;
  all.reserve(runs.size());
  for (const Cost* cost : runs) all.push_back((cost->*measure).total);
  return all;
}

std::optional<double> SideCosts::typical_total(Measure Cost::*measure) const {
  if (runs.empty() || !(sum.*measure).known) return std::nullopt;
  return (sum.*measure).total > 0 ? typical(totals(measure)) : 0;
}

void compare_times(RunDiff& diff) {
  const Judge judge(diff);
  std::size_t variants = 0;
  std::size_t in_regions = 0;
  // In this order, parts follow their whole.
  for (auto& [subject, row] : judge.rows()) {
    in_regions += subject.region.empty() ? 0 : 1;
    variants += subject.variant ? 1 : 0;
    std::vector<TimeChange>& list = subject.total != kRunTotals ? diff.totals
                                    : subject.region.empty()    ? diff.times
                                                                : diff.regions;
    const bool part = subject.variant || (subject.kind && !subject.region.empty());
    (part ? list.back().parts : list).push_back(std::move(row));
  }
  diff.totals.resize(kRunTotals);
  for (TimeChange& row : diff.times) pair_variants(row.parts);

  // Totals and kinds share the risk of a gate. Variants only explain, and regions gate tests.
  const std::size_t gated =
      diff.times.size() + std::ranges::count_if(diff.totals, [](const TimeChange& row) {
        return row.sides[0].sum.time.total + row.sides[0].sum.host.total > 0;
      });
  for (TimeChange& row : diff.totals) judge.decide(row, gated, false);
  const bool doubt = diff.totals[kBusyTotal].doubted;
  for (TimeChange& row : diff.times) {
    judge.decide(row, gated, doubt);
    for (TimeChange& part : row.parts) {
      judge.decide(part, row.parts.size() == 1 ? gated : gated + variants, doubt || row.doubted);
    }
  }
  for (TimeChange& row : diff.regions) {
    judge.decide(row, in_regions, doubt);
    for (TimeChange& part : row.parts) judge.decide(part, in_regions, doubt || row.doubted);
  }
  sort_changes(diff.times);
  sort_changes(diff.regions);
}

}  // namespace clwitness
