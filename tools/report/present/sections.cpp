#include "tools/report/present/sections.h"

#include <fmt/core.h>

#include "tools/base/text.h"

namespace clwitness {

Document document_of(const Report& report) {
  return {device_time_section(report), host_time_section(report), wall_time_section(report),
          latency_section(report), processes_section(report)};
}

std::string run_title(const RunVerdict& run) {
  std::string title = listed(run.programs);
  title += (title.empty() ? "" : ": ") + counted(run.commands.enqueued(), "command");
  if (run.files > 1) title += fmt::format(" in {} processes", grouped(run.files));
  if (run.devices.empty()) return title;
  return title + " on " +
         (run.devices.size() == 1 ? run.devices[0].device.name
                                  : counted(run.devices.size(), "device"));
}

std::string_view verdict_sentence(const RunVerdict& run) {
  constexpr std::string_view kSentences[] = {
      "The driver's counters agree with the host's clock.",
      "There is too little evidence to check the driver's counters.",
      "Some of the driver's counters are suspect. This report leaves them out or labels them.",
      "Some of the driver's counters are proven wrong. This report leaves them out or labels "
      "them."};
  return kSentences[static_cast<int>(run.verdict)];
}

ReportRow& add_device_row(Table& table, const Report& report, std::size_t device) {
  const auto& devices = report.verdict.devices;
  return table.add_row()
      .count("device", "", device)
      .text("device_name", devices.size() > 1 ? "device" : "", devices.at(device).device.name);
}

std::string on_device(const Report& report, std::size_t device, const std::string& sentence) {
  const auto& devices = report.verdict.devices;
  if (devices.size() > 1) return fmt::format("On {}, {}", devices.at(device).device.name, sentence);
  return sentence;
}

void add_percentiles(ReportRow& row, const Distribution& values, std::string_view mark) {
  const bool any = !values.empty();
  row.time("median_ns", "median", only_if(any, values.median()), mark)
      .time("p95_ns", "p95", only_if(any, values.quantile(0.95)), mark)
      .time("p99_ns", "p99", only_if(any, values.quantile(0.99)), mark)
      .time("max_ns", "max", only_if(any, values.max()), mark);
}

std::string share_text(double part, double whole) {
  const double percent = whole > 0 ? 100 * part / whole : 0;
  if (percent > 0 && percent < 1) return "under 1%";
  if (percent > 99 && percent < 100) return "over 99%";
  return fmt::format("{:.0f}%", percent);
}

}  // namespace clwitness
