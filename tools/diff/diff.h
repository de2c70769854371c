#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tools/diff/time_changes.h"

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

// Refers to the two summaries, which must outlive it.
struct RunDiff {
  const RunSummary& a;
  const RunSummary& b;
  double threshold = 0;
  std::vector<DevicePair> devices;
  std::vector<FindingChange> findings;  // by kind
  std::vector<TimeChange> times;
  std::array<TotalChange, kRunTotals> totals;

  bool shows_noise() const { return a.runs > 1 && b.runs > 1; }
  // The index in `devices` of a device of one run.
  std::size_t pair_of(std::optional<std::size_t> DevicePair::*side, std::size_t device) const;
};

// A change by less than the fraction `threshold` counts as noise.
RunDiff diff_runs(const RunSummary& a, const RunSummary& b, double threshold);

// A sentence for each accusation that only B has, or that is graver or covers more there.
std::vector<std::string> new_findings(const RunDiff& diff);

}  // namespace clwitness
