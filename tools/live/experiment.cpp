#include "tools/live/experiment.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim_all.hpp>
#include <cstdio>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/check/check.h"
#include "tools/check/rule_pages.h"
#include "tools/live/calibrate/known_work.h"
#include "tools/model/error_name.h"
#include "tools/os/files.h"
#include "tools/verdict/merge.h"

namespace clwitness::live {
namespace {

// Moves the trace to the first free name of the form PREFIX-DEVICE-N.clwt.
std::filesystem::path keep_trace(const std::filesystem::path& trace, const Device& device,
                                 const TraceKeeping& keeping) {
  std::string stem = fmt::format("{}-{}", keeping.prefix, device.name.substr(0, 48));
  boost::trim_fill_if(stem, "-", !boost::is_alnum());
  boost::to_lower(stem);
  for (int number = 1;; ++number) {
    std::filesystem::path kept = keeping.directory / fmt::format("{}-{}.clwt", stem, number);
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
  write_trials(calibration_file(trace),
               time_known_work(runner, experiment.device, {}, false).answer);
  FileVerdict calibrated = JudgedTrace(trace).verdict();
  experiment.kernels_calibrated = std::ranges::any_of(calibrated.devices, [](const auto& device) {
    return device.calibration && device.calibration->has_costs();
  });
  if (std::ranges::any_of(calibrated.durations, spoils_kernels)) {
    experiment.verdict = std::move(calibrated);
  } else {
    std::filesystem::remove(calibration_file(trace));
  }
}

void judge_run(Experiment& experiment, const TraceKeeping& keeping, bool calibrates,
               Runner& runner) {
  ChildRun& run = experiment.run;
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

void Experiment::note_side_test(std::string_view subject, const ChildRun& test) {
  if (test.finished()) return;
  deviations.changes.insert(fmt::format("The test of {} {}.", subject, valid_utf8(test.trouble)));
}

Experiment run_experiment(const Plan& plan, Deviations deviations, const Repetition& repetition,
                          const LiveDevice& device, const TraceKeeping& keeping, bool calibrate,
                          Runner& runner) {
  Experiment experiment = {.device = device, .deviations = std::move(deviations)};
  experiment.run = runner.measure_speed(experiment.device);
  if (experiment.run.finished()) {
    if (plan.has_handshakes()) {
      experiment.note_side_test("handshakes", runner.find_handshake(experiment.device));
    }
    experiment.plan = fitted(plan, experiment.device, experiment.deviations);
    const auto [run, execution] = runner.run(experiment.plan, repetition, experiment.device);
    experiment.run = run;
    experiment.rounds = execution.rounds;
    for (const auto& [refusal, count] : execution.refusals) {
      const auto [type, error] = refusal;
      experiment.deviations.omitted["the driver refused it with " + error_name(error)][type] =
          count;
    }
  }
  calibrate |= plan.has_handshakes() && !experiment.device.handshake.works();
  judge_run(experiment, keeping, calibrate, runner);
  return experiment;
}

RunVerdict joint_verdict(std::span<Experiment> experiments, const KnownFaults& known) {
  VerdictMerger merger(known);
  for (Experiment& experiment : experiments)
    experiment.place = merger.add(experiment.verdict).at(0);
  RunVerdict joint = merger.result();
  for (const Experiment& one : experiments) {
    if (!one.run.finished()) withhold_clean(joint, one.place, "The run " + one.run.trouble + ".");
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
