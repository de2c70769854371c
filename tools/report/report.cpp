#include "tools/report/report.h"

#include <fmt/chrono.h>

#include "tools/base/parallel.h"
#include "tools/diff/ranking.h"
#include "tools/report/processes.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/merge.h"
#include "tools/verdict/verdict_document.h"

namespace clwitness {
namespace {

// "clpeak: 20,002 commands on pthread-cascadelake".
std::string run_title(const RunVerdict& run) {
  std::string title = listed(run.programs);
  title += (title.empty() ? "" : ": ") + counted(run.commands.enqueued(), "command");
  if (run.files > 1) title += fmt::format(" in {} processes", grouped(run.files));
  if (run.devices.empty()) return title;
  const std::size_t devices = std::ranges::count_if(
      run.devices, [](const DeviceVerdict& device) { return !device.beneath; });
  return title + " on " + (devices == 1 ? run.devices[0].device.name : counted(devices, "device"));
}

// "Recorded on node7 (Linux 6.1), 2026-03-01 14:02 UTC."
std::string origin_sentence(const Table& table) {
  const Process& process = table.info.process;
  if (process.host.empty()) return "";
  std::string text = "Recorded on " + process.host;
  if (!process.system.empty()) text += " (" + process.system + ")";
  if (!table.snapshots.empty()) {
    const auto seconds = static_cast<std::time_t>(table.snapshots[0].realtime / 1'000'000'000);
    text += fmt::format(", {:%Y-%m-%d %H:%M} UTC", fmt::gmtime(seconds));
  }
  return text + ".";
}

// What the verdict means for the figures of the report.
std::string verdict_sentence(const RunVerdict& run) {
  if (run.verdict == Verdict::kClean) return "Nothing contradicts the driver's counters.";
  if (run.verdict == Verdict::kInconclusive) {
    return "There is too little evidence to check the driver's counters.";
  }
  std::set<std::string> rules;
  for (const Finding& finding : run.findings) {
    if (finding.level != Level::kAdvice) rules.insert(finding.rule);
  }
  return fmt::format("Some of the driver's counters are {}{}. This report does not use those.",
                     run.verdict == Verdict::kFaulty ? "proven wrong" : "suspect",
                     rules_text(rules));
}

Document opening_of(const RunVerdict& run) {
  const ProgramReadings& readings = run.program_readings;
  return {.title = run_title(run),
          .leads = {{"Your numbers", std::string(state_name(readings.state)), readings.message},
                    {"The driver", std::string(verdict_name(run.verdict)), verdict_sentence(run),
                     tone_of(run.verdict)}},
          .notes = run.notes,
          .more = "More: --all, or -o report.html for a page with a timeline."};
}

}  // namespace

Report make_report(const std::vector<std::filesystem::path>& files, const Selection& selection,
                   bool with_timeline) {
  Processes processes;
  const std::unique_ptr<Question> questions[] = {
      run_time_question(),       causes_question(),
      failures_question(),       device_time_question(),
      kernel_limits_question(),  marker_intervals_question(),
      places_question(),         host_calls_question(),
      first_launches_question(), wall_time_question(processes),
      latency_question()};

  Progress progress("analysing", total_size(files));
  VerdictMerger merger;
  RegionCheck regions(selection);
  ReportedRun run{.selection = selection};
  std::size_t traces = 0;
  std::string origin;
  std::unique_ptr<ReportedTrace> kept;
  const auto read = [&](const std::filesystem::path& file) {
    return std::make_unique<ReportedTrace>(std::make_unique<JudgedTrace>(file, &progress),
                                           selection);
  };
  parallel_in_order(
      files.size(), [&](std::size_t index) { return read(files[index]); },
      [&](std::unique_ptr<ReportedTrace> trace) {
        trace->number = traces++;
        trace->devices = merger.add(trace->judged->verdict());
        regions.add(trace->info());
        run.diagnoses.merge(trace->diagnoses);
        if (origin.empty()) origin = origin_sentence(trace->table());
        const auto ask = [&](const auto& question) { question->add(*trace); };
        if (trace->judged->is_large()) {
          parallel_for_each(questions, ask);
        } else {
          std::ranges::for_each(questions, ask);
        }
        if (files.size() == 1) kept = std::move(trace);
      });
  regions.require_found();
  run.verdict = merger.result();
  if (!selection.is_whole()) run.verdict.notes.push_back(selection.note());
  run.shown = run.diagnoses.shown();
  run.drawn_file = processes.most_telling().file;

  Document document = opening_of(run.verdict);
  document.about = origin;
  for (const std::unique_ptr<Question>& question : questions) {
    question->answer(run, document.sections);
  }
  document.sections.push_back(processes.section());
  if (kept) {
    const auto kernels = std::ranges::find(document.sections, "device_time", &Section::key);
    document.sections.insert(kernels + 1, variant_ranking(*kept));
  } else if (with_timeline) {
    progress.extend(total_size({run.drawn_file}));
    kept = read(run.drawn_file);
  }
  return {std::move(run.verdict), std::move(document), std::move(kept)};
}

}  // namespace clwitness
