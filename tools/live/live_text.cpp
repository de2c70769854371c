#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/live/driver/handshake.h"
#include "tools/live/live_output.h"
#include "tools/verdict/verdict_document.h"

namespace clwitness::live {
namespace {

std::string time_text(Nanoseconds time) { return duration_text(static_cast<double>(time)); }

std::string handshake_text(const Distribution& holds, const LiveDevice& device) {
  if (holds.empty()) {
    return "No handshake with a running kernel worked on this device, so a calibration timed known "
           "work instead. That can show that durations are too short, but not prove it.";
  }
  return fmt::format("Durations were checked from below by {} of up to {}, through {}.",
                     counted(holds.count(), "handshake"), time_text(holds.max()),
                     shared_memory(device.handshake).name);
}

std::string latency_text(const ProbeFigures& figures) {
  if (figures.round_trips.empty()) return "";
  std::vector<std::vector<std::string>> rows = {
      {"enqueue call to end of wait", time_text(figures.round_trips.median())}};
  for (std::size_t i = 0; i < kLatencyDefinitions.size(); ++i) {
    const auto [key, from, to] = kLatencyDefinitions[i];
    if (figures.latencies[i].empty()) continue;
    rows.push_back({fmt::format("{} - {}", counter_name(to), counter_name(from)),
                    time_text(figures.latencies[i].median())});
  }
  return fmt::format("  Launch latency, by each definition (medians of {}):\n{}",
                     counted(figures.round_trips.count(), "empty kernel"), columns(rows, "lr", 4));
}

std::string launch_cost_text(const ProbeReport& report, const LiveDevice& device) {
  const LaunchCost& launch = report.launch_cost;
  if (!has_kernel_clock(device)) {
    return wrapped(
        "Kernels can read no clock here, so the launch cost inside END - START is unknown.", 2);
  }
  if (launch.launches == 0) return "";
  std::string text = fmt::format(
      "By the kernel's own clock ({}), {} of a short kernel's END - START of {} is launch cost",
      launch.clock, time_text(launch.cost), time_text(launch.duration));
  if (launch.split) {
    text += fmt::format(": {} before its first instruction, and {} after its last",
                        time_text(launch.before_first_instruction),
                        time_text(launch.after_last_instruction));
  }
  return wrapped(text + ".", 2);
}

std::string probe_text(const ProbeReport& report, const Experiment& experiment) {
  if (experiment.plan.actions.empty()) return "";
  return wrapped(handshake_text(report.figures.holds, experiment.device), 2) +
         latency_text(report.figures) + launch_cost_text(report, experiment.device);
}

std::string deviations_text(const Deviations& deviations) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [key, count] : deviations.omitted) {
    by_reason[key.first].push_back(
        fmt::format("{} ({})", short_type_name(key.second), grouped(count)));
  }
  std::string text;
  for (const auto& [reason, types] : by_reason) {
    text += wrapped(fmt::format("Not run, because {}: {}.", reason, listed(types)), 2);
  }
  for (const std::string& change : deviations.changes) text += wrapped(printable(change), 2);
  return text;
}

std::string experiment_text(const LiveResult& result, std::size_t index, const Palette& paint) {
  const Experiment& experiment = result.experiments[index];
  const Run& run = experiment.run;
  const Device& device = experiment.device.identity;
  std::string text = fmt::format(
      "\n{} {}{} on {} ({}) in {}\n", paint(Style::kBold, result.replayed ? "Replayed" : "Probed"),
      result.replayed ? "" : "with ",
      counted(experiment.verdict.info.commands.enqueued(), "command"), printable(device.name),
      printable(device.platform), time_text(run.elapsed));
  if (!run.finished()) {
    text += fmt::format("  {}\n", paint(Style::kRed, printable("The run " + run.trouble + ".")));
  }
  if (!result.replayed) text += probe_text(result.probed[index], experiment);
  text += deviations_text(experiment.deviations);
  if (run.trace) text += fmt::format("  Trace: {}\n", printable(run.trace->string()));
  return text;
}

std::string recurrences_text(const Replayed& replayed, const Palette& paint) {
  if (replayed.findings.empty())
    return "\nThe recorded trace had no findings against the driver.\n";
  std::vector<std::vector<std::string>> rows;
  for (const auto& [finding, status] : replayed.findings) {
    using enum Recurrence::Status;
    constexpr std::size_t kMostTypesNamed = 3;
    std::vector<std::string> types;
    for (const CommandType type : finding.command_types) types.push_back(short_type_name(type));
    rows.push_back(
        {status == kCameBack ? paint(Style::kRed, "came back")
         : status == kGone   ? paint(Style::kGreen, "gone")
                             : paint(Style::kYellow, "not tested"),
         finding.rule,
         types.size() > kMostTypesNamed ? counted(types.size(), "command type") : listed(types)});
  }
  return fmt::format("\n{}\n{}", paint(Style::kBold, "Findings of the recorded trace"),
                     columns(rows, "lll", 2));
}

std::string reproducer_text(const Reproducer& made, const Palette& paint) {
  return fmt::format("\n{} for {}: {}, which showed it in {} of {}\n{}",
                     paint(Style::kBold, "Reproducer"), made.rule,
                     counted(made.commands, "command"), made.shown, counted(made.runs, "run"),
                     columns({{"Program:", printable(made.source.string())},
                              {"Report:", printable(made.report.string())}},
                             "ll", 2));
}

}  // namespace

std::string live_text(const LiveResult& result, const Palette& paint) {
  std::string text = driver_text(result.verdict.run, Detail::kFull, paint);
  for (std::size_t i = 0; i < result.experiments.size(); ++i) {
    text += experiment_text(result, i, paint);
  }
  if (result.replayed) text += recurrences_text(*result.replayed, paint);
  if (result.reproducer.made) text += reproducer_text(*result.reproducer.made, paint);
  if (!result.reproducer.obstacle.empty()) {
    text += fmt::format("\nNo reproducer was written, since {}.\n", result.reproducer.obstacle);
  }
  return text;
}

}  // namespace clwitness::live
