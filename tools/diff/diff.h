#pragma once

#include <optional>
#include <vector>

#include "tools/diff/run_summary.h"

namespace clwitness {

// A device of either run, or one of each that are taken to be the same. Holds their indices.
struct DevicePair {
  std::optional<std::size_t> a;
  std::optional<std::size_t> b;
};

struct FindingChange {
  // kChanged: in level, command types or counters. A count alone follows the program's length.
  enum class Kind : std::uint8_t { kAppeared, kDisappeared, kChanged, kUnchanged };

  Kind kind = Kind::kUnchanged;
  std::size_t device = 0;  // index into RunDiff::devices
  std::string rule;
  // A run's findings are merged by device and rule, so each side has at most one.
  const Finding* a = nullptr;
  const Finding* b = nullptr;
  // False when the run without the finding had too little evidence to show it.
  bool tested_in_both = true;
};

struct TimeChange {
  enum class Kind : std::uint8_t {
    kSlower,
    kFaster,
    kTooFew,
    kNotComparable,  // the durations of one side are discredited or missing
    kOnlyInA,
    kOnlyInB,
    kUnchanged,
  };

  Kind kind = Kind::kUnchanged;
  CommandKind command;  // its device is an index into RunDiff::devices
  const KindStatistics* a = nullptr;
  const KindStatistics* b = nullptr;
};

// Refers to the two summaries, which must outlive it.
struct RunDiff {
  const RunSummary& a;
  const RunSummary& b;
  double threshold = 0;
  std::vector<DevicePair> devices;
  std::vector<FindingChange> findings;  // by kind
  std::vector<TimeChange> times;        // by kind, then with the most time gained or lost first
};

// A change of a median by less than the fraction `threshold` counts as noise.
RunDiff diff_runs(const RunSummary& a, const RunSummary& b, double threshold);

// Whether enough of a kind's durations are believed for their median to stand for it.
bool has_believable_median(const KindStatistics& statistics);

// B's median over A's, when both can be believed and A's is not 0.
std::optional<double> median_ratio(const TimeChange& change);

}  // namespace clwitness
