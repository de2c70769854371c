#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/report/command_table.h"
#include "tools/report/first_launches.h"
#include "tools/report/host_calls.h"
#include "tools/report/latency.h"
#include "tools/report/marker_intervals.h"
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
  CommandTable commands;
  MarkerIntervals markers;
  HostCalls calls;
  FirstLaunches first_launches;
  std::vector<Hang> hangs;  // the first few
  WallTime wall;
  Latency latency;

  // `devices` is what VerdictMerger::add returned for the file.
  void merge(const Analysis& file, const std::vector<std::size_t>& devices);
};

// Feeds one file to the analysis of each question.
class Analyser : public TraceObserver {
 public:
  Analyser(const FileVerdict& file, bool with_timeline);

  void on_command(const Command& command) override;
  void on_call(const Call& call) override;

  // Each may be called once, after the replay.
  Analysis analysis();
  std::optional<Timeline> timeline();

 private:
  const FileVerdict& file_;
  CommandKinds kinds_;
  Dependencies dependencies_;
  CommandTableBuilder commands_;
  MarkerIntervalsBuilder markers_;
  HostCallsBuilder calls_;
  FirstLaunchesBuilder first_launches_;
  WallTimeBuilder wall_;
  LatencyBuilder latency_;
  std::optional<TimelineBuilder> timeline_;
  std::string first_pending_;
};

}  // namespace clwitness
