#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

std::string straggler_sentence(const Straggler& odd) {
  std::string text = fmt::format(
      "The process that differs most is {}: {} {}, against a median of {}.", odd.process.label,
      odd.by_busy_time ? "its devices were busy for" : "its wall time was", duration_text(odd.time),
      duration_text(odd.typical));
  if (odd.time > odd.typical && !odd.process.longest.empty()) {
    text += fmt::format(" The most went to {}.", odd.process.longest);
  }
  return text;
}

}  // namespace

Section processes_section(const Report& report) {
  Section section{"by_process", "Does one process differ from the rest?"};
  const bool many = report.verdict.files > 1;
  const std::vector<ProcessSummary>& listed = report.processes.listed();
  Listing table{"processes", "Processes"};
  if (listed.size() < report.verdict.files) {
    table.note =
        fmt::format("The {} least ordinary of {}.", listed.size(), grouped(report.verdict.files));
  }
  for (const ProcessSummary& process : listed) {
    const auto heading = [many](std::string_view text) { return heading_if(many, text); };
    table.add_row()
        .text("process", heading("process"), process.label)
        .count("rank", "", process.rank)
        .text("file", "", valid_utf8(process.file.string()))
        .text("verdict", heading("verdict"), std::string(verdict_name(process.verdict)))
        .count("commands", heading("commands"), process.commands)
        .time("wall_ns", heading("wall"), process.wall)
        .time("busy_ns", heading("device busy"), process.busy)
        .time("host_blocked_ns", heading("host blocked"), process.host_blocked)
        .text("longest", heading("most time in"), process.longest);
  }
  table.sort_descending("wall_ns");
  table.sort_descending("busy_ns");
  section.tables = {std::move(table)};
  if (const std::optional<Straggler> odd = report.processes.straggler()) {
    section.say("straggler", straggler_sentence(*odd), Prominence::kHint);
  } else if (many) {
    section.say("balanced", fmt::format("None of the {} processes took much more or less time than "
                                        "the median.",
                                        grouped(report.verdict.files)));
  }
  return section;
}

}  // namespace clwitness
