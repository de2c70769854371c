#include <limits>

#include "tools/base/progress.h"
#include "tools/live/live.h"
#include "tools/live/probe_plan.h"

namespace clwitness::live {

LiveResult probe(const LiveOptions& options) {
  options.reproducer.validate();
  Runner runner(options.work_directory(), options.timeout);
  const std::vector<LiveDevice> devices = devices_named(runner.list_devices(), options.device);
  const Plan plan = probe_plan();
  const Repetition repetition = {std::numeric_limits<std::uint64_t>::max(), options.duration};

  LiveResult result;
  for (Progress progress("probing", devices.size()); const LiveDevice& device : devices) {
    const Experiment& experiment = result.experiments.emplace_back(
        run_experiment(plan, {}, repetition, device, {options.output, "probe"}, runner));
    result.latencies.push_back(experiment.run.trace ? launch_latency(experiment.verdict)
                                                    : std::nullopt);
    progress.advance(1);
  }
  result.verdict = joint_verdict(result.experiments, options.known);
  result.reproducer = make_reproducer(options.reproducer, result.experiments, {}, runner);
  return result;
}

}  // namespace clwitness::live
