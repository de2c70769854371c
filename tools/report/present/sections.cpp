#include "tools/report/present/sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/base/text.h"

namespace clwitness {

Document document_of(const Report& report) {
  constexpr Tone kTones[] = {Tone::kGood, Tone::kWarn, Tone::kWarn, Tone::kBad};
  const RunVerdict& run = report.verdict;
  const ProgramReadings& readings = run.program_readings;
  return {
      .title = run_title(run),
      .sections = {run_time_section(report), failures_section(report), device_time_section(report),
                   places_section(report), host_time_section(report), wall_time_section(report),
                   latency_section(report), processes_section(report)},
      .leads = {{"Your numbers", std::string(state_name(readings.state)), readings.message},
                {"The driver", std::string(verdict_name(run.verdict)), verdict_sentence(run),
                 kTones[static_cast<int>(run.verdict)]}},
      .notes = run.notes,
      .more = "More: --all, or -o report.html for a page with a timeline."};
}

std::string run_title(const RunVerdict& run) {
  std::string title = listed(run.programs);
  title += (title.empty() ? "" : ": ") + counted(run.commands.enqueued(), "command");
  if (run.files > 1) title += fmt::format(" in {} processes", grouped(run.files));
  if (run.devices.empty()) return title;
  // A SYCL device and the OpenCL device beneath it are one.
  const std::size_t devices = std::ranges::count_if(
      run.devices, [](const DeviceVerdict& device) { return !device.beneath; });
  return title + " on " + (devices == 1 ? run.devices[0].device.name : counted(devices, "device"));
}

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

std::string rules_text(const std::set<std::string>& rules) {
  return rules.empty() ? "" : " (" + listed({rules.begin(), rules.end()}) + ")";
}

ReportRow device_row(const Report& report, std::size_t device) {
  const auto& devices = report.verdict.devices;
  return ReportRow()
      .count("device", "", device)
      .text("device_name", heading_if(report.analysis.wall.devices.size() > 1, "device"),
            devices.at(device).device.name);
}

ReportRow& add_device_row(Listing& table, const Report& report, std::size_t device) {
  return table.rows.emplace_back(device_row(report, device));
}

std::string on_device(const Report& report, std::size_t device, const std::string& sentence) {
  if (report.analysis.wall.devices.size() <= 1) return sentence;
  return fmt::format("On {}, {}", report.verdict.devices.at(device).device.name, sentence);
}

void add_percentiles(ReportRow& row, const Distribution& values, std::string_view mark) {
  const bool any = !values.empty();
  row.time("median_ns", "median", only_if(any, values.median()), mark)
      .withhold_if(!is_typical(values))
      .time("p95_ns", "p95", only_if(any, values.quantile(0.95)), mark)
      .withhold_if(!is_typical(values))
      .time("p99_ns", "p99", only_if(any, values.quantile(0.99)), mark)
      .withhold_if(!is_typical(values))
      .time("max_ns", "max", only_if(any, values.max()), mark);
}

}  // namespace clwitness
