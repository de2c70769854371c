#include "tools/live/experiment.h"

#include <fmt/core.h>

#include <cctype>
#include <cstdio>

#include "tools/base/error.h"
#include "tools/calibration/trials.h"
#include "tools/check/check.h"
#include "tools/check/rule_pages.h"
#include "tools/live/calibrate/calibrate.h"
#include "tools/live/plan/fitting.h"
#include "tools/os/files.h"
#include "tools/verdict/merge.h"

namespace clwitness::live {
namespace {

std::string file_name_part(std::string_view text) {
  constexpr std::size_t kLongest = 48;
  std::string part;
  for (const char c : text.substr(0, kLongest)) {
    if (std::isalnum(c & 0xff) != 0) {
      part += static_cast<char>(std::tolower(c));
    } else if (!part.empty() && part.back() != '-') {
      part += '-';
    }
  }
  return part.empty() || part.back() == '-' ? part : part + '-';
}

// Moves the trace to the first free name of the form PREFIX-DEVICE-N.clwt.
std::filesystem::path keep_trace(const std::filesystem::path& trace, const Device& device,
                                 const TraceKeeping& keeping) {
  for (int number = 1;; ++number) {
    std::filesystem::path kept =
        keeping.directory /
        fmt::format("{}-{}{}.clwt", keeping.prefix, file_name_part(device.name), number);
    std::FILE* claim = os::create_new_file(kept);
    if (claim == nullptr) continue;
    std::fclose(claim);
    os::replace_file(trace, kept);
    return kept;
  }
}

// Where no handshake bounds the trace's own durations, only a calibration can show them too short.
// It stays beside the trace if it does.
void calibrate_run(Experiment& experiment, Runner& runner) {
  const auto spoils_kernels = [](const DurationRow& row) {
    return row.kind.is_kernel() && row.total.all.wrong + row.total.all.corrected > 0;
  };
  if (std::ranges::any_of(experiment.verdict.durations, spoils_kernels)) return;
  const std::filesystem::path& trace = *experiment.run.trace;
  store_calibration(trace, calibrate_device(experiment.device, {}, false, runner).answer);
  FileVerdict calibrated = JudgedTrace(trace).verdict();
  if (std::ranges::any_of(calibrated.durations, spoils_kernels)) {
    experiment.verdict = std::move(calibrated);
  } else {
    std::filesystem::remove(calibration_file(trace));
  }
}

void judge_run(Experiment& experiment, const TraceKeeping& keeping, bool calibrates,
               Runner& runner) {
  Run& run = experiment.run;
  FileVerdict& verdict = experiment.verdict;
  if (run.trace) {
    const bool keep = !keeping.directory.empty();
    // Out of the next job's way.
    const TraceKeeping place = keep ? keeping : TraceKeeping{runner.directory() / "judged", "run"};
    std::filesystem::create_directories(place.directory);
    run.trace = keep_trace(*run.trace, experiment.device.identity, place);
    verdict = JudgedTrace(*run.trace).verdict();
    if (calibrates && run.finished()) calibrate_run(experiment, runner);
    if (!keep) run.trace.reset();
  } else if (run.finished()) {
    throw InputError("nothing was recorded, so the library did not attach; see `clwitness doctor`");
  }
  if (!run.finished() && !verdict.info.open_calls.empty()) {
    run.trouble += fmt::format(", inside {}", verdict.info.open_calls.front().function);
  }
  // A trace learns of a device with its first queue.
  if (verdict.devices.empty()) {
    verdict.info.devices = {experiment.device.identity};
    verdict.devices = {{.device = experiment.device.identity}};
  }
  std::erase_if(verdict.findings, [](const Finding& finding) {
    return rule_page(finding.rule).scope == RulePage::Scope::kProgram;
  });
}

}  // namespace

Experiment run_experiment(const Plan& plan, Deviations deviations, const Repetition& repetition,
                          const LiveDevice& device, const TraceKeeping& keeping, Runner& runner) {
  const auto [first_run, speed] = runner.measure_speed(device);
  Experiment experiment = {
      .device = device, .speed = speed, .deviations = std::move(deviations), .run = first_run};
  if (first_run.finished()) {
    if (plan.has_handshakes()) {
      experiment.device.handshake =
          experiment.side_test("handshakes", runner.find_handshake(device, speed));
    }
    experiment.plan = fitted(plan, experiment.device, speed, experiment.deviations);
    const auto [run, execution] = runner.run(experiment.plan, repetition, experiment.device, speed);
    experiment.run = run;
    experiment.rounds = execution.rounds;
    for (const auto& [type, refusal] : execution.refusals) {
      experiment.deviations.omit(
          type, fmt::format("the driver refused it with error {}", refusal.error), refusal.count);
    }
  }
  judge_run(experiment, keeping, plan.has_handshakes() && !experiment.device.handshake.works(),
            runner);
  return experiment;
}

JointVerdict joint_verdict(std::span<const Experiment> experiments, const KnownFaults& known) {
  VerdictMerger merger(known);
  JointVerdict joint;
  for (const Experiment& experiment : experiments) {
    joint.devices.push_back(merger.add(experiment.verdict).at(0));
  }
  joint.run = merger.result();
  for (std::size_t i = 0; i < experiments.size(); ++i) {
    if (experiments[i].run.finished()) continue;
    withhold_clean(joint.run, joint.devices[i],
                   fmt::format("The run {}.", experiments[i].run.trouble));
  }
  return joint;
}

void withhold_clean(RunVerdict& run, std::size_t device, std::string reason) {
  for (Verdict* verdict : {&run.verdict, &run.devices[device].verdict}) {
    *verdict = std::max(*verdict, Verdict::kInconclusive);
  }
  run.devices[device].notes.push_back(std::move(reason));
}

}  // namespace clwitness::live
