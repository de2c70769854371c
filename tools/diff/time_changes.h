#pragma once

#include <optional>
#include <vector>

#include "tools/diff/run_summary.h"

// What became of each total, and of each kernel's time.
namespace clwitness {

struct RunDiff;

enum class Change : std::uint8_t {
  kSlower,
  kFaster,
  kTooFew,
  kNotComparable,  // the times of one side are discredited, doubted or missing
  kOnlyInA,
  kOnlyInB,
  kUnchanged,
};

struct TotalChange {
  Change change = Change::kUnchanged;
  std::optional<double> ratio;  // B over A
};

// A kind of command, or one variant of a kernel, in one of the runs.
struct TimeSide {
  const KindStatistics* statistics = nullptr;  // null if it is not in that run
  const Variant* variant = nullptr;
  const ProcessMedians* medians = nullptr;

  // Whether enough of its durations are believed for their median to stand for it.
  bool has_believable_median() const;
};

struct TimeChange {
  CommandKind command;  // its device is an index into RunDiff::devices
  TimeSide a;
  TimeSide b;
  Change change = Change::kUnchanged;  // of the time that one command takes
  std::optional<double> ratio;         // of the medians
  // One side's durations are 0 and the other's are not.
  bool doubted = false;
  // By the host's windows, in place of a `change` of kNotComparable.
  std::optional<Change> host_change;
  std::optional<double> host_ratio;
  std::vector<TimeChange> variants;
};

// By Change, then with the most time gained or lost first.
std::vector<TimeChange> compare_times(const RunDiff& diff);

// Needs the times.
std::array<TotalChange, kRunTotals> compare_totals(const RunDiff& diff);

// A sentence for each way in which B is slower than A beyond the noise that the runs show.
std::vector<std::string> slowdowns(const RunDiff& diff);

}  // namespace clwitness
