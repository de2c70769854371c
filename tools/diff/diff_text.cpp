#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/diff/diff_output.h"

namespace clwitness {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

constexpr std::size_t kMaxTimeRows = 40;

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

std::string median_text(const KindStatistics* statistics) {
  if (statistics == nullptr) return "-";
  if (!has_believable_median(*statistics)) {
    return statistics->rule.empty() ? "untimed" : "discredited";
  }
  return duration_text(static_cast<double>(statistics->believed.each.median())) +
         (statistics->corrected ? " (corrected)" : "");
}

std::string launches_text(const KindStatistics* statistics) {
  return statistics != nullptr ? grouped(statistics->count) : "-";
}

std::string change_text(const TimeChange& change, const Palette& paint) {
  const double ratio = median_ratio(change).value_or(0);
  const std::string times =
      ratio > 0 ? fmt::format("{:.2f} times ", std::max(ratio, 1 / ratio)) : "";
  switch (change.kind) {
    case TimeChange::Kind::kSlower:
      return paint(Style::kRed, times + "slower");
    case TimeChange::Kind::kFaster:
      return paint(Style::kGreen, times + "faster");
    case TimeChange::Kind::kTooFew:
      return "too few to tell";
    case TimeChange::Kind::kOnlyInA:
      return "only in A";
    case TimeChange::Kind::kOnlyInB:
      return "only in B";
    default:
      const std::string& rule = (has_believable_median(*change.a) ? change.b : change.a)->rule;
      return rule.empty() ? "not compared" : "not compared: " + rule;
  }
}

std::string time_lines(const RunDiff& diff, std::size_t device, const Palette& paint) {
  TextRows rows = {{"Kernel or command", "Median in A", "Median in B", "Count in A", "Count in B",
                    "Change in B"}};
  std::uint64_t unchanged = 0;
  std::uint64_t hidden = 0;
  for (const TimeChange& change : diff.times) {
    if (change.command.device != device) continue;
    if (change.kind == TimeChange::Kind::kUnchanged) {
      ++unchanged;
    } else if (rows.size() > kMaxTimeRows) {
      ++hidden;
    } else {
      rows.push_back({printable(change.command.label()), median_text(change.a),
                      median_text(change.b), launches_text(change.a), launches_text(change.b),
                      change_text(change, paint)});
    }
  }
  std::string text = rows.size() > 1 ? "\n" + columns(rows, "lrrrrl", 2) : "";
  if (hidden > 0) text += fmt::format("  {} more are in --format json.\n", grouped(hidden));
  if (unchanged == 0) return text;
  return text + fmt::format("  {} of command stayed within the noise, or within {:g}%.\n",
                            counted(unchanged, rows.size() > 1 ? "other kind" : "kind"),
                            diff.threshold * 100);
}

}  // namespace

std::string diff_text(const RunDiff& diff, const Palette& paint) {
  std::string text = run_lines("A", diff.a, paint) + run_lines("B", diff.b, paint);
  for (std::size_t device = 0; device < diff.devices.size(); ++device) {
    std::string findings;
    for (const FindingChange& change : diff.findings) {
      if (change.device == device) findings += finding_lines(change, paint);
    }
    text += "\n" + pair_heading(diff, diff.devices[device], paint);
    text += findings.empty() ? "  No findings.\n" : findings;
    text += time_lines(diff, device, paint);
  }
  return text;
}

}  // namespace clwitness
