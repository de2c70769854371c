#include "tools/live/reproducer/reproducer.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/base/progress.h"
#include "tools/check/check.h"
#include "tools/check/rule_pages.h"
#include "tools/live/reproducer/c_source.h"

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

// A clock's fault is not one of the commands that happened to show it.
bool is_of_clock(const Finding& finding) {
  return rule_page(finding.rule).scope == RulePage::Scope::kClock;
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

// Nor must it wear a frequent fault down to one that needs an accident of scheduling. A fault that
// strikes a set number of times is not expected to strike more often in a longer run.
bool strikes_as_often(const Finding& finding, std::uint64_t commands, const Finding& original,
                      std::uint64_t original_commands) {
  return is_of_clock(finding) || 2 * finding.count * original_commands >=
                                     original.count * std::min(commands, original_commands);
}

// Empty for a fault of the whole clock, which any command may show.
Variants variants_of(const Finding& finding, const FileVerdict& file) {
  if (is_of_clock(finding)) return {};
  Variants variants;
  for (const auto& [type, trust] : file.devices[finding.device].trust) {
    if (std::ranges::count(finding.command_types, type) == 0) continue;
    for (const Counter counter : finding.counters) {
      if (trust[counter].wrong > 0) variants.emplace(type, counter);
    }
  }
  return variants;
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

// With its commands numbered from the plan's first.
Sighting first_sighting(const Target& target) {
  const Experiment& experiment = *target.experiment;
  Sighting sighting = {*target.finding, experiment.rounds,
                       variants_of(*target.finding, experiment.verdict)};
  const CommandId first = setup_commands(experiment.plan, experiment.device);
  std::erase_if(sighting.finding.commands, [&](CommandId id) { return id < first; });
  for (CommandId& id : sighting.finding.commands) id -= first;
  for (WitnessStamp& stamp : sighting.finding.witness.stamps) {
    if (stamp.command) *stamp.command -= std::min(*stamp.command, first);
  }
  return sighting;
}

Shrunk shrink_fault(const Experiment& experiment, const Sighting& first, Nanoseconds time_limit,
                    Runner& runner) {
  Progress progress("shrinking", time_limit);
  const std::uint64_t commands = experiment.verdict.info.commands.enqueued();
  const auto trial = [&](const Plan& plan,
                         const Repetition& repetition) -> std::optional<Sighting> {
    const auto [run, execution] = runner.run(plan, repetition, experiment.device);
    progress.advance(run.elapsed);
    // A reproducer stops at the first call that fails.
    if (!run.finished() || !run.trace || !execution.refusals.empty()) return std::nullopt;
    const FileVerdict verdict = JudgedTrace(*run.trace).verdict();
    for (const Finding& finding : verdict.findings) {
      if (shows_as_well(finding, first.finding) &&
          strikes_as_often(finding, verdict.info.commands.enqueued(), first.finding, commands)) {
        return Sighting{finding, execution.rounds, variants_of(finding, verdict)};
      }
    }
    return std::nullopt;
  };
  const Need need = is_of_clock(first.finding)
                        ? Need::kSpread
                        : c_check(first.finding.witness.contradiction.value()).need;
  return shrink(experiment.plan, first, experiment.verdict.info.end, {need, time_limit}, trial);
}

}  // namespace

fs::path report_path(fs::path source) { return source.replace_extension(".md"); }

void ReproducerRequest::validate() const {
  if (source.empty()) return;
  if (source.extension() != ".c") {
    throw InputError(fmt::format("a reproducer's name must end in .c: {}", source.string()));
  }
  if (!rule.empty() && rule_page(rule).scope == RulePage::Scope::kProgram) {
    throw InputError(fmt::format("{} is about the program, so it has no reproducer", rule));
  }
  require_replaceable(source);
  require_replaceable(report_path(source));
}

void require_replaceable(const fs::path& file) {
  if (!is_replaceable(file)) {
    throw InputError(
        fmt::format("will not replace {}, which clwitness did not write", file.string()));
  }
  const OutputFile can_be_written(file);
}

bool is_same_fault(const Finding& a, const Finding& b) {
  return a.rule == b.rule &&
         (is_of_clock(a) || (overlap_or_unstated(a.command_types, b.command_types) &&
                             overlap_or_unstated(a.counters, b.counters)));
}

Reproducer make_reproducer(const ReproducerRequest& request,
                           std::span<const Experiment> experiments, std::span<const Finding> wanted,
                           Runner& runner) {
  if (request.source.empty()) return {};
  const Target target = choose_target(request.rule, experiments, wanted);
  if (target.finding == nullptr) return {.obstacle = "the run showed no such fault"};
  if (target.finding->from_calibration) {
    return {.obstacle =
                "only the calibration shows the fault. Capture a kernel, and `clwitness bench "
                "--reproducer` writes a program that sets its END - START beside the host's time"};
  }
  const Experiment& experiment = *target.experiment;
  const Sighting first = first_sighting(target);
  const ShrunkFault fault = {shrink_fault(experiment, first, request.time_limit, runner),
                             experiment.device, request.source.filename().string()};
  const std::size_t commands = fault.shrunk.plan.commands().size();
  if (commands > kMostCommands) {
    return {.obstacle = fmt::format("the fault did not show in fewer than {} commands", commands)};
  }

  OutputFile source(request.source);
  OutputFile report(report_path(request.source));
  source.write(c_source(fault));
  report.write(bug_report(fault, first, experiment.verdict.info.commands.enqueued()));
  source.commit();
  report.commit();
  return {"", request.source, first.finding.rule, commands, fault.shrunk.shown, fault.shrunk.runs};
}

}  // namespace clwitness::live
