#include <fmt/core.h>

#include <limits>

#include "tools/base/progress.h"
#include "tools/live/live.h"
#include "tools/live/probe/probe_plan.h"

namespace clwitness::live {
namespace {

ProbeReport examine(Experiment& experiment, Runner& runner) {
  ProbeReport report;
  if (experiment.run.trace) report.figures = probe_figures(experiment.verdict);
  if (!experiment.run.finished()) return report;

  const LiveDevice& device = experiment.device;
  if (has_kernel_clock(device) && report.figures.believes_durations()) {
    report.launch_cost = experiment.side_test("launch cost", runner.measure_launch_cost(device));
  }
  for (std::size_t i = 0; i < scheduling_tests().size(); ++i) {
    const SchedulingTest& test = scheduling_tests()[i];
    if (can_run(test, device) && experiment.side_test(test.id, runner.test_scheduling(device, i))) {
      report.scheduling_faults.push_back(&test);
    }
  }
  return report;
}

void note_scheduling_faults(LiveResult& result) {
  for (std::size_t i = 0; i < result.probed.size(); ++i) {
    std::vector<std::string>& notes = result.verdict.run.devices[result.verdict.devices[i]].notes;
    for (const SchedulingTest* test : result.probed[i].scheduling_faults) {
      const std::string note =
          fmt::format("{} This is a fault in scheduling, not in the counters.", test->fault);
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
}

}  // namespace

LiveResult probe(const LiveOptions& options) {
  options.reproducer.validate();
  Runner runner(options.work_directory(), options.timeout);
  const std::vector<LiveDevice> devices = chosen_devices(runner.list_devices(), options.devices);
  const Plan plan = probe_plan();
  const Repetition repetition = {std::numeric_limits<std::uint64_t>::max(), options.duration};

  LiveResult result;
  for (Progress progress("probing", devices.size()); const LiveDevice& device : devices) {
    Experiment& experiment = result.experiments.emplace_back(
        run_experiment(plan, {}, repetition, device, {options.output, "probe"}, runner));
    result.probed.push_back(examine(experiment, runner));
    progress.advance(1);
  }
  result.verdict = joint_verdict(result.experiments, options.known);
  note_scheduling_faults(result);
  result.reproducer = make_reproducer(options.reproducer, result.experiments, {}, runner);
  return result;
}

}  // namespace clwitness::live
