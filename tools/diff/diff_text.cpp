#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"

namespace clwitness {
namespace {

std::string run_lines(const char* letter, const RunSummary& run, const Palette& paint) {
  std::string text = fmt::format("{}  {}: {}, {} in {}\n", paint(Style::kBold, letter),
                                 printable(run.path), verdict_name(run.verdict.verdict),
                                 counted(run.verdict.commands.enqueued(), "command"),
                                 counted(run.verdict.files, "file"));
  for (const std::string& note : run.verdict.notes) text += wrapped(printable(note), 3);
  return text;
}

std::string device_title(const RunSummary& run, const std::optional<std::size_t>& index) {
  if (!index) return "";
  const Device& device = run.verdict.devices[*index].device;
  return printable(device.driver.empty()
                       ? device.name
                       : fmt::format("{}, driver {}", device.name, device.driver));
}

std::string pair_heading(const RunDiff& diff, const DevicePair& pair, const Palette& paint) {
  const std::string a = paint(Style::kBold, device_title(diff.a, pair.a));
  const std::string b = paint(Style::kBold, device_title(diff.b, pair.b));
  if (!pair.a) return b + " (only in B)\n";
  if (!pair.b) return a + " (only in A)\n";
  return a == b ? a + "\n" : fmt::format("A: {}\nB: {}\n", a, b);
}

// "proven, 40 times, on BARRIER and MARKER".
std::string outcome_text(const Finding& finding) {
  std::vector<std::string> types;
  for (const CommandType type : finding.command_types) types.push_back(short_type_name(type));
  std::vector<std::string> counters;
  for (const Counter counter : finding.counters) counters.emplace_back(counter_name(counter));
  std::string text =
      fmt::format("{}, {}", level_name(finding.level), counted(finding.count, "time"));
  if (!types.empty()) text += ", on " + listed(types);
  if (!counters.empty() && counters.size() < kCounterCount) text += " (" + listed(counters) + ")";
  return text;
}

std::string finding_lines(const FindingChange& change, const Palette& paint) {
  const auto line = [&](Style style, const char* word, const Finding& finding) {
    return fmt::format("  {} {}: {}\n", paint(style, word), change.rule, outcome_text(finding));
  };
  if (change.a && change.b) {
    if (change.kind == FindingChange::Kind::kUnchanged)
      return line(Style::kDim, "In both", *change.b);
    return line(Style::kYellow, "Changed", *change.b) +
           wrapped("In A it was " + outcome_text(*change.a) + ".", 10);
  }
  const Finding& finding = change.a ? *change.a : *change.b;
  std::string text =
      change.a ? line(Style::kGreen, "Gone   ", finding) : line(Style::kRed, "New    ", finding);
  text += wrapped(printable(finding.message), 10);
  if (change.tested_in_both) return text;
  return text + wrapped(fmt::format("{} has too little evidence to show it, so the driver may not "
                                    "have changed.",
                                    change.a ? "B" : "A"),
                        10);
}

}  // namespace

std::string diff_text(const RunDiff& diff, const Palette& paint) {
  std::string text = run_lines("A", diff.a, paint) + run_lines("B", diff.b, paint);
  text += "\n" + totals_text(diff, paint);
  for (std::size_t device = 0; device < diff.devices.size(); ++device) {
    std::string findings;
    for (const FindingChange& change : diff.findings) {
      if (change.device == device) findings += finding_lines(change, paint);
    }
    text += "\n" + pair_heading(diff, diff.devices[device], paint);
    text += times_text(diff, device, paint);
    text += findings.empty() ? "  No findings.\n" : "\n" + findings;
  }
  return text;
}

}  // namespace clwitness
