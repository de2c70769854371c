#include <fmt/core.h>

#include "tools/base/progress.h"
#include "tools/check/check.h"
#include "tools/live/live.h"
#include "tools/live/probe/probe_plan.h"

namespace clwitness::live {
namespace {

ProbeReport figures_of(const JudgedTrace& trace) {
  ProbeReport report;
  HostTime busy_until = kNoTime;
  for (CommandId id = 0; id < trace.table().commands.size; ++id) {
    const Command command = trace.table().command(id);
    const bool idle = busy_until <= command.entered && command.wait_list.empty();
    const bool empty = command.shape->type == kNdRangeKernel && command.shape->name == "empty";
    busy_until = std::max(busy_until, command.seen_done);
    if (is_known(command.running_from))
      report.holds.add(command.running_until - command.running_from);
    if (!idle || !empty || !is_known(command.seen_done)) continue;
    report.round_trips.add(command.seen_done - command.entered);
    const auto at = trace.timings().place(id).at;
    for (std::size_t i = 0; i < kLatencyDefinitions.size(); ++i) {
      const auto [key, name, from, to] = kLatencyDefinitions[i];
      if (is_known(at[from]) && is_known(at[to])) report.latencies[i].add(at[to] - at[from]);
    }
  }
  return report;
}

ProbeReport examine(Experiment& experiment, Runner& runner) {
  ProbeReport report;
  if (experiment.run.trace) report = figures_of(JudgedTrace(*experiment.run.trace));
  if (!experiment.run.finished()) return report;
  const bool believes_durations = !report.latencies.back().empty();
  if (has_kernel_clock(experiment.device) && believes_durations) {
    report.launch_cost = measure_launch_cost(experiment, runner);
  }
  report.scheduling_faults = find_scheduling_faults(experiment, runner);
  return report;
}

}  // namespace

LiveResult probe(const LiveOptions& options) {
  options.reproducer.validate();
  Runner runner(options.work_directory(), options.timeout);
  const std::vector<LiveDevice> devices = chosen_devices(runner.list_devices(), options.devices);
  LiveResult result;
  for (Progress progress("probing", devices.size()); const LiveDevice& device : devices) {
    Experiment& experiment = result.experiments.emplace_back(
        run_experiment(probe_plan(), {}, {UINT64_MAX, options.duration}, device,
                       {options.output, "probe"}, false, runner));
    result.probed.push_back(examine(experiment, runner));
    progress.advance(1);
  }
  result.verdict = joint_verdict(result.experiments, options.known);
  for (std::size_t i = 0; i < result.probed.size(); ++i) {
    std::vector<std::string>& notes = result.verdict.devices[result.experiments[i].place].notes;
    for (const SchedulingFault& fault : result.probed[i].scheduling_faults) {
      const std::string note =
          fmt::format("{} This is a fault in scheduling, not in the counters.", fault.note);
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
  result.reproducer = make_reproducer(options.reproducer, result.experiments, {}, runner);
  return result;
}

}  // namespace clwitness::live
