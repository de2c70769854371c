#pragma once

#include "tools/diff/side.h"
#include "tools/statistics/ratio.h"

// What became of the time of each total, kernel and region.
namespace clwitness {

struct RunDiff;

// Begins as Shift does.
enum class Change : std::uint8_t {
  kSlower,
  kFaster,
  kUndecided,
  kUnchanged,
  kNotComparable,
  kOnlyInA,
  kOnlyInB,
};

std::string_view change_name(Change change);

// A subject on one side.
struct SideCosts {
  const Subject* subject = nullptr;  // null if no run has it
  const Details* details = nullptr;
  std::vector<const Cost*> runs;  // those that are compared
  std::vector<double> places;     // of those, among the runs of both sides
  Cost sum;                       // of those

  double launches() const;  // in one run
  std::vector<double> totals(Measure Cost::*measure) const;
  std::optional<double> typical_total(Measure Cost::*measure) const;
};

struct TimeChange {
  Subject subject;  // its device is an index into RunDiff::devices
  std::array<SideCosts, 2> sides;
  Change change = Change::kNotComparable;
  std::optional<RatioEstimate> estimate;  // of B over A

  bool by_host = false;      // the counters cannot be used, so the host's windows are compared
  bool doubted = false;      // the counters changed while the host's waits did not
  bool by_quartile = false;  // the totals are too noisy, but Measure::quick shows a change
  bool per_launch = false;   // only parts of runs are known

  std::vector<TimeChange> parts;  // a kind's variants, or a region's kinds

  Measure Cost::*measure() const { return by_host ? &Cost::host : &Cost::time; }
  // Of a typical run. 0 where it is unknown.
  double time(std::size_t side) const { return sides[side].typical_total(measure()).value_or(0); }
};

// Fills in the totals, times and regions. Each list has the most time gained or lost first.
void compare_times(RunDiff& diff);

}  // namespace clwitness
