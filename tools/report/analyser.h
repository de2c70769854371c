#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/check/check.h"
#include "tools/check/selection.h"
#include "tools/report/command_table.h"
#include "tools/report/deferred_starts.h"
#include "tools/report/failures.h"
#include "tools/report/first_launches.h"
#include "tools/report/host_calls.h"
#include "tools/report/latency.h"
#include "tools/report/marker_intervals.h"
#include "tools/report/places.h"
#include "tools/report/time_budget.h"
#include "tools/report/timeline.h"
#include "tools/report/wall_time.h"

namespace clwitness {

// A call that never returned.
struct Hang {
  std::string process;
  OpenCall call;
  std::uint64_t pending = 0;  // commands not seen complete
  std::string first_pending;
};

// Where the time went, in one file or in many.
struct Analysis {
  TimeBudget budget;
  CommandTable commands;
  MarkerIntervals markers;
  HostCalls calls;
  FirstLaunches first_launches;
  DeferredStarts deferred;
  Failures failures;
  Places places;
  std::vector<Hang> hangs;  // the first few
  WallTime wall;
  Latency latency;
  std::uint64_t not_isolated = 0;  // commands that --serialize could not run alone

  // `devices` is what VerdictMerger::add returned for the file.
  void merge(const Analysis& file, const std::vector<std::size_t>& devices);
};

// Feeds the selected part of one file to the analysis of each question.
class Analyser : public TraceObserver {
 public:
  Analyser(const JudgedTrace& trace, const Selection& selection, bool with_timeline);

  void on_command(const Command& command) override;
  void on_call(const Call& call) override;
  void on_query(const ProfilingQuery& query) override;
  void on_skipped(const Skipped& skipped);
  void on_gap(const Gap& gap);
  void on_region(const RegionSpan& span);

  // Each may be called once, after the trace has been read.
  Analysis analysis();
  std::optional<Timeline> timeline();

 private:
  bool on_known_device(const Shape& shape) const;
  void add_execution(const CommandRow& row, HostTime ready, bool cold);
  Blocking add_enqueue(const CommandRow& row);
  RunPart part_of(Blocking blocking, HostTime entered) const;

  const Timings& timings_;
  const FileVerdict& file_;
  Selector selector_;
  CommandKinds kinds_;
  Dependencies dependencies_;
  TimeBudgetBuilder budget_;
  CommandTableBuilder commands_;
  MarkerIntervalsBuilder markers_;
  HostCallsBuilder calls_;
  FirstLaunchesBuilder first_launches_;
  DeferredStartsBuilder deferred_;
  Failures failures_;
  PlacesBuilder places_;
  WallTimeBuilder wall_;
  LatencyBuilder latency_;
  std::optional<TimelineBuilder> timeline_;
  std::string first_pending_;
  std::uint64_t not_isolated_ = 0;
  HostTime paused_since_ = kNoTime;
  HostTime other_regions_until_ = kNoTime;  // when the last of their commands ends
};

}  // namespace clwitness
