#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tools/diff/changes.h"

namespace clwitness {

// A device of either run, or one of each that are taken to be the same. Holds their indices.
using DevicePair = std::array<std::optional<std::size_t>, 2>;

struct FindingChange {
  // kChanged: in level, command types or counters. A count alone follows the program's length.
  enum class Kind : std::uint8_t { kAppeared, kDisappeared, kChanged, kUnchanged };

  Kind kind = Kind::kUnchanged;
  std::size_t device = 0;  // index into RunDiff::devices
  std::string rule;
  // A run's findings are merged by device and rule, so each side has at most one.
  std::array<const Finding*, 2> sides{};
  // False when the run without the finding had too little evidence to show it.
  bool tested_in_both = true;
};

struct DiffOptions {
  double threshold = kDefaultThreshold;
  Selection selection;
  bool paired = false;  // the runs are those of an experiment, which may stop at any of its looks
  bool out_of_time = false;  // and it did not stop by choice
};

// The comparison of A with B. Its lists point into its sides.
struct RunDiff {
  RunDiff(std::array<Side, 2> both, DiffOptions chosen);
  RunDiff(const RunDiff&) = delete;
  RunDiff& operator=(const RunDiff&) = delete;

  std::array<Side, 2> sides;
  DiffOptions options;
  std::vector<DevicePair> devices;
  std::vector<FindingChange> findings;  // by kind
  std::vector<TimeChange> totals;       // by RunTotal
  std::vector<TimeChange> times;        // of each kind
  std::vector<TimeChange> regions;

  double risk() const { return kComparisonRisk / (options.paired ? kLooks : 1); }
  // The index in `devices` of a device of one side.
  std::size_t pair_of(std::size_t side, std::size_t device) const;
  // The rows that --fail-on slower watches: the wall time, the busy time and each kind.
  std::vector<const TimeChange*> gated() const;
  // Those of them that take enough of the time for a verdict to be worth more runs.
  std::vector<const TimeChange*> major() const;
};

// A sentence for each accusation that only B has, or that is graver or covers more there.
std::vector<std::string> new_findings(const RunDiff& diff);

}  // namespace clwitness
