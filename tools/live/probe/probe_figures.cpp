#include "tools/live/probe/probe_figures.h"

#include <algorithm>

#include "tools/check/check.h"
#include "tools/table/observer.h"
#include "tools/timing/timings.h"

namespace clwitness::live {
namespace {

class FigureCollector : public TraceObserver {
 public:
  FigureCollector(const Timings& timings, ProbeFigures& figures)
      : timings_(timings), figures_(figures) {}

  void on_command(const Command& command) override {
    const bool idle = busy_until_ <= command.entered && command.wait_list.empty();
    busy_until_ = std::max(busy_until_, command.seen_done);
    if (is_known(command.running_from)) {
      figures_.holds.add(command.running_until - command.running_from);
    } else if (idle && command.shape->type == kNdRangeKernel && command.shape->name == "empty" &&
               is_known(command.seen_done)) {
      add_launch(command);
    }
  }

 private:
  void add_launch(const Command& command) {
    figures_.round_trips.add(command.seen_done - command.entered);
    const auto at = timings_.place(command.id).at;
    for (std::size_t i = 0; i < kLatencyDefinitions.size(); ++i) {
      const auto [key, from, to] = kLatencyDefinitions[i];
      if (is_known(at[from]) && is_known(at[to])) figures_.latencies[i].add(at[to] - at[from]);
    }
  }

  const Timings& timings_;
  ProbeFigures& figures_;
  HostTime busy_until_ = kNoTime;
};

}  // namespace

ProbeFigures probe_figures(const FileVerdict& file) {
  ProbeFigures figures;
  const JudgedTrace trace(file.info.path);
  FigureCollector(trace.timings(), figures).walk(trace.table());
  return figures;
}

}  // namespace clwitness::live
