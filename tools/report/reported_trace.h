#pragma once

#include <functional>

#include "tools/check/check.h"
#include "tools/check/selection.h"
#include "tools/diagnoses/diagnoses.h"

namespace clwitness {

// The selected part of one trace, as each question of the report reads it. Inner commands are left
// out, since the SYCL command around each stands for it.
class ReportedTrace {
 public:
  // `selection` must outlive this.
  ReportedTrace(Table decoded, const Selection& selection);

  const JudgedTrace& judged() const { return judged_; }
  const Table& table() const { return judged_.table(); }
  const TraceInfo& info() const { return table().info; }
  const Timings& timings() const { return judged_.timings(); }
  const Selector& selector() const { return selector_; }
  const Activity& activity() const { return diagnosed_.activity(); }
  const Diagnoses& diagnoses() const { return diagnosed_.diagnoses(); }
  bool imported() const { return info().process.source == Process::Source::kTable; }

  bool has_command(CommandId id) const { return selector_.has_command(timings(), id); }
  // The part of `time` that is selected. Unknown when there is none.
  Interval selected(RegionId region, Interval time) const;
  // With the time in which the library let the command run alone. May be unknown.
  Interval enqueue_call(CommandId id) const;
  Interval call(std::uint64_t index) const {
    return {table().calls.entered[index], table().calls.returned[index]};
  }
  // An imported table does not say which calls blocked, but its times show it.
  bool blocks(CommandId id) const;

  // When work may have run that believed counters do not place, or a user event held work back.
  const IntervalSet& unplaced() const { return unplaced_; }
  const IntervalSet& unrecorded() const { return timings().estimator().unrecorded(); }

  // Visits the selected commands in the order that a Tally needs.
  template <typename Visit>
  void for_each_timing(Visit visit) const {
    timings().for_each_by_queue([&](CommandId id, const Timing& timing) {
      if (!timing.shape->inner && has_command(id)) visit(id, timing);
    });
  }
  // Visits the selected work, each with the time at which its wait list let go and the device had
  // finished all that began before it.
  void for_each_start(const std::function<void(CommandId, HostTime ready)>& visit) const;
  // Visits the selected counts of commands that were not recorded.
  void for_each_counted(const std::function<void(const Skipped&, const Timing&)>& visit) const;

  // The same kind, with the device's index in the run.
  CommandKind in_run(const CommandKind& kind) const {
    return {devices[kind.device], kind.type, kind.name};
  }

  std::vector<std::size_t> devices;  // each one's index in the run

 private:
  JudgedTrace judged_;
  Selector selector_;
  Diagnosed diagnosed_;
  IntervalSet unplaced_;
};

// "rank 3 on node7", or "clpeak (pid 4242)".
std::string process_label(const Process& process);

}  // namespace clwitness
