#include "tools/report/reported_trace.h"

#include <fmt/core.h>

namespace clwitness {
namespace {

Scope scope_of(const Selector& selector, const TraceInfo& info) {
  const Selection& selection = selector.selection();
  Scope scope{{selection.from, selection.to}};
  for (RegionId id = 0; !selection.region.empty() && id < info.regions.size(); ++id) {
    scope.regions.push_back(selector.has_region(id));
  }
  return scope;
}

}  // namespace

ReportedTrace::ReportedTrace(Table decoded, const Selection& selection)
    : judged_(std::move(decoded)),
      selector_(selection, info()),
      diagnosed_(timings(), scope_of(selector_, info())) {
  const CommandColumns& commands = table().commands;
  for (std::size_t device = 0; device < info().devices.size(); ++device) {
    for (const CommandId id : activity().order(device)) {
      unplaced_.add({commands.entered[id], commands.released[id]});
      if (!activity().placed(id)) unplaced_.add(activity().execution(id));
    }
  }
  // Several threads read these, so they are sorted now.
  unplaced_.parts();
  unrecorded().parts();
}

Interval ReportedTrace::selected(RegionId region, Interval time) const {
  if (!time.known() || !selector_.has_span(region, time.begin, time.end)) return {};
  const Selection& selection = selector_.selection();
  return {std::max(time.begin, selection.from), std::min(time.end, selection.to)};
}

Interval ReportedTrace::enqueue_call(CommandId id) const {
  const CommandColumns& commands = table().commands;
  const Interval time = {commands.entered[id],
                         std::max(commands.returned[id], commands.isolated_until[id])};
  return time.end < time.begin || table().shape_of(id).inner ? Interval() : time;
}

bool ReportedTrace::blocks(CommandId id) const {
  if (!imported()) return table().shape_of(id).blocking;
  const HostTime done = table().commands.implied_done[id];
  return is_known(done) && done <= table().commands.returned[id];
}

void ReportedTrace::for_each_start(const std::function<void(CommandId, HostTime)>& visit) const {
  for (std::size_t device = 0; device < info().devices.size(); ++device) {
    HostTime free = kNoTime;
    for (const CommandId id : activity().order(device)) {
      if (has_command(id)) visit(id, std::max(free, activity().released(id)));
      free = std::max(free, activity().execution(id).end);
    }
  }
}

void ReportedTrace::for_each_counted(
    const std::function<void(const Skipped&, const Timing&)>& visit) const {
  timings().estimator().for_each_counted([&](const Skipped& skipped, const Timing& timing) {
    const HostTime time = skipped.counted_at;
    if (!skipped.shape->inner && selector_.has_span(skipped.region, time, time)) {
      visit(skipped, timing);
    }
  });
}

std::string process_label(const Process& process) {
  if (process.rank) return fmt::format("rank {} on {}", *process.rank, process.host);
  if (process.pid == 0) return process.program;
  return fmt::format("{} (pid {})", process.program, process.pid);
}

}  // namespace clwitness
