#include "tools/live/reproducer/reproducer.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/base/progress.h"
#include "tools/check/check.h"
#include "tools/live/reproducer/bug_report.h"
#include "tools/live/reproducer/judges.h"
#include "tools/rules/rule_page.h"

namespace clwitness::live {
namespace {

namespace fs = std::filesystem;

// Nobody would read a longer one.
constexpr std::size_t kMostCommands = 1000;

bool is_replaceable(const fs::path& file) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(file, ignored);
  if (!fs::exists(status)) return true;
  if (!fs::is_regular_file(status)) return false;
  std::ifstream text(file);
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with(kSignature) || line.starts_with(fmt::format("/* {}", kSignature))) {
      return true;
    }
  }
  return fs::is_empty(file);
}

template <typename Item>
bool overlap_or_unstated(const std::vector<Item>& a, const std::vector<Item>& b) {
  return a.empty() || b.empty() || std::ranges::find_first_of(a, b) != a.end();
}

// By how much a witness's span lies outside what the host allows; 0 if it compares no span.
double excess_of(const Witness& witness) {
  if (!witness.device_ns) return 0;
  const auto span = static_cast<double>(*witness.device_ns);
  return std::max({witness.host_min_ns ? static_cast<double>(*witness.host_min_ns) - span : 0,
                   witness.host_max_ns ? span - static_cast<double>(*witness.host_max_ns) : 0,
                   0.0});
}

// Shrinking must not wear a plain contradiction down to one that barely shows. The C program knows
// less of the clock than the rules do, and takes the least gap between readings for its tick.
bool shows_as_well(const Finding& finding, const Finding& original) {
  const double plain = std::min<double>(excess_of(original.witness) / 4, kMillisecond);
  const double excess = excess_of(finding.witness);
  return is_same_fault(finding, original) && finding.level >= original.level &&
         (excess == 0 || excess >= plain);
}

struct Target {
  const Experiment* experiment = nullptr;
  const Finding* finding = nullptr;
};

Target choose_target(const std::string& rule, std::span<const Experiment> experiments,
                     std::span<const Finding> wanted) {
  const auto rank = [&](const Finding& finding) {
    const auto is_same = [&](const Finding& other) { return is_same_fault(finding, other); };
    return std::tuple(std::ranges::any_of(wanted, is_same), finding.level);
  };
  Target target;
  for (const Experiment& experiment : experiments) {
    // A plan that never ran has nothing to shrink.
    if (experiment.plan.commands().empty()) continue;
    for (const Finding& finding : experiment.verdict.findings) {
      const bool eligible = rule.empty() ? finding.level != Level::kAdvice : finding.rule == rule;
      if (eligible && (target.finding == nullptr || rank(finding) > rank(*target.finding))) {
        target = {&experiment, &finding};
      }
    }
  }
  return target;
}

Shrunk shrink_target(const Target& target, Nanoseconds time_limit, Runner& runner) {
  const Experiment& experiment = *target.experiment;
  const Finding& fault = *target.finding;
  Progress progress("shrinking", time_limit);
  const auto trial = [&](const Plan& plan, const Repetition& repetition) {
    const JobResult<Execution> result =
        runner.run(plan, repetition, experiment.device, experiment.speed);
    progress.advance(result.run.elapsed);
    std::optional<Sighting> sighting;
    // A reproducer stops at the first call that fails.
    if (!result.run.finished() || !result.run.trace || !result.answer.refusals.empty()) {
      return sighting;
    }
    for (const Finding& finding : check_file(*result.run.trace).findings) {
      if (!sighting && shows_as_well(finding, fault)) {
        sighting = {finding, result.answer.rounds};
      }
    }
    return sighting;
  };
  const Judge& judge = *find_judge(fault.rule);
  return shrink(experiment.plan, {fault, experiment.rounds}, experiment.verdict.info.end,
                {judge.needs_work, judge.needs_spread, time_limit}, trial);
}

}  // namespace

fs::path ReproducerRequest::report() const { return fs::path(source).replace_extension(".md"); }

void ReproducerRequest::validate() const {
  if (source.empty()) return;
  if (source.extension() != ".c") {
    throw InputError(fmt::format("a reproducer's name must end in .c: {}", source.string()));
  }
  if (!rule.empty() && find_judge(rule_page(rule).id) == nullptr) {
    throw InputError(fmt::format("{} is about the program, so it has no reproducer", rule));
  }
  for (const fs::path& file : {source, report()}) {
    if (!is_replaceable(file)) {
      throw InputError(
          fmt::format("will not replace {}, which clwitness did not write", file.string()));
    }
    const OutputFile can_be_written(file);
  }
}

bool is_same_fault(const Finding& a, const Finding& b) {
  // A clock's fault is not one of the commands that happened to show it.
  const bool of_clock = a.rule.starts_with("clock-") || a.rule == "timer-timebase";
  return a.rule == b.rule && (of_clock || (overlap_or_unstated(a.command_types, b.command_types) &&
                                           overlap_or_unstated(a.counters, b.counters)));
}

ReproducerOutcome make_reproducer(const ReproducerRequest& request,
                                  std::span<const Experiment> experiments,
                                  std::span<const Finding> wanted, Runner& runner) {
  const Target target = choose_target(request.rule, experiments, wanted);
  if (request.source.empty()) return {};
  if (target.finding == nullptr) return {.obstacle = "the run showed no such fault"};
  const Experiment& experiment = *target.experiment;
  const Case fault = {shrink_target(target, request.time_limit, runner), experiment.device.identity,
                      experiment.speed, request.source.filename().string()};
  const std::size_t commands = fault.shrunk.plan.commands().size();
  if (commands > kMostCommands) {
    return {.obstacle = fmt::format("the fault did not show in fewer than {} commands", commands)};
  }

  OutputFile source(request.source);
  OutputFile report(request.report());
  source.write(c_source(fault));
  report.write(bug_report(fault, *target.finding, experiment.verdict.info.commands.enqueued(),
                          current_setting()));
  source.commit();
  report.commit();
  return {Reproducer{request.source, request.report(), fault.finding().rule, commands,
                     fault.shrunk.shown, fault.shrunk.runs}};
}

}  // namespace clwitness::live
