#pragma once

#include "tools/table/table.h"
#include "tools/timing/timing.h"

namespace clwitness {

class Timings;

// What the commands that --budget or --sample left untimed took, and what recording cost.
//
// An untimed command is given the mean of the timed ones like it, each weighed by its chance of
// having been timed. "Like it" is the same kernel and size, at the same place in the program, in a
// batch that took the host about as long a command. So a kernel that changes speed is estimated
// from its slow launches while it is slow, however few of them were timed.
class Estimator {
 public:
  Estimator() = default;
  explicit Estimator(const Timings& timings);

  // Fills in `weight` and `estimate`.
  void complete(CommandId id, Timing& timing) const {
    if (const std::uint32_t stratum = stratum_of_[id]; stratum != 0) complete(id, stratum, timing);
  }

  // Visits the commands that were only counted, as (const Skipped&, const Timing&). The Timing
  // stands for `count` of them, and goes into a Tally like any other.
  template <typename Visit>
  void for_each_counted(Visit visit) const {
    for (std::size_t index = 0; index < table_->skipped.size(); ++index) {
      const std::uint32_t stratum = stratum_of_skipped_[index];
      if (stratum == 0) continue;
      const Skipped& skipped = table_->skipped[index];
      visit(skipped, Timing{.shape = skipped.shape,
                            .progress = Timing::Progress::kFinished,
                            .count = skipped.count,
                            .estimate = strata_[stratum].estimate});
    }
  }

  // When commands or waits may be missing from the trace: gaps, until the work that was enqueued in
  // them was waited for, and what a ring overwrote. This is neither host code nor an idle device.
  const IntervalSet& unrecorded() const { return unrecorded_; }
  // The nanoseconds that recording took, by the recorder's own measure. Absent if it does not say.
  std::optional<std::int64_t> recording_cost() const { return recording_cost_; }

 private:
  class Fit;
  struct Result {
    std::optional<Estimate> estimate;  // for its untimed commands
    double stands_for = 0;             // the untimed commands for each unit of a timed one's odds
  };

  void complete(CommandId id, std::uint32_t stratum, Timing& timing) const;

  const Table* table_ = nullptr;
  std::vector<Result> strata_ = {{}};
  Column<std::uint32_t> stratum_of_;
  Column<std::uint32_t> stratum_of_skipped_;
  IntervalSet unrecorded_;
  std::optional<std::int64_t> recording_cost_;
};

}  // namespace clwitness
