#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/live/live_output.h"
#include "tools/verdict/verdict_text.h"

namespace clwitness::live {
namespace {

std::string latency_text(const LaunchLatency& latency) {
  const auto time = [](Nanoseconds value) { return duration_text(static_cast<double>(value)); };
  const std::string counters = latency.queued_to_start ? fmt::format(", {} from QUEUED to START",
                                                                     time(*latency.queued_to_start))
                                                       : "";
  return fmt::format("Launch latency: {} from enqueue to the end of the wait{} (medians of {}).",
                     time(latency.round_trip), counters, counted(latency.launches, "empty kernel"));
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
  for (const std::string& change : deviations.changes) text += wrapped(change, 2);
  return text;
}

std::string experiment_text(const LiveResult& result, std::size_t index, const Palette& paint) {
  const Experiment& experiment = result.experiments[index];
  const Run& run = experiment.run;
  std::string text = fmt::format(
      "\n{} {} on {} in {}\n", paint(Style::kBold, result.replayed ? "Replayed" : "Probed"),
      result.replayed ? counted(experiment.verdict.info.commands.enqueued(), "command")
                      : "with " + counted(experiment.verdict.info.commands.enqueued(), "command"),
      printable(experiment.device.identity.name), duration_text(static_cast<double>(run.elapsed)));
  if (!run.finished()) {
    text += fmt::format("  {}\n", paint(Style::kRed, printable("The run " + run.trouble + ".")));
  }
  if (index < result.latencies.size() && result.latencies[index]) {
    text += wrapped(latency_text(*result.latencies[index]), 2);
  }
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
  std::string text = verdict_text(result.verdict.run, Detail::kFull, paint);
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
