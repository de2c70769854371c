#include "tools/report/present/kind_lines.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"
#include "tools/report/present/sections.h"
#include "tools/verdict/durations_text.h"

namespace clwitness {
namespace {

using LineBasis = KindLine::Basis;

// The rule that caught some durations of this type of command. The rest may only have been lucky.
std::string rule_against_type(const RunVerdict& run, const CommandKind& kind) {
  for (const Finding& finding : run.findings) {
    if (finding.device == kind.device && finding.level != Level::kAdvice &&
        finding.affects_durations && std::ranges::count(finding.command_types, kind.type) > 0) {
      return finding.rule;
    }
  }
  return "";
}

// One line for the believed durations and one for the host bounds, as far as there are any.
std::vector<KindLine> lines_of(const KindStatistics& all, const KindLine& blank) {
  KindLine bounds = blank;
  bounds.durations = all.discredited;
  if (all.believed.each.empty()) bounds.durations.merge(all.unsampled);
  const std::uint64_t bounded = bounds.durations.each.count();
  bounds.basis = bounded == 0 ? LineBasis::kUnknown : LineBasis::kHostBound;
  bounds.count = all.believed.each.empty() ? all.count : bounded;
  bounds.total = bounds.durations.total;
  bounds.rule = all.rule;
  if (all.believed.each.empty()) {
    bounds.estimated = all.skipped > 0 && bounded > 0;
    if (bounds.estimated) bounds.total *= 1 + static_cast<double>(all.skipped) / bounded;
    return {bounds};
  }
  KindLine line = blank;
  line.basis = all.isolated > 0    ? LineBasis::kIsolated
               : all.corrected     ? LineBasis::kCorrected
               : line.rule.empty() ? LineBasis::kMeasured
                                   : LineBasis::kUnrefuted;
  line.count = all.count - bounded;
  line.durations = all.believed;
  line.total = all.estimated_total();
  line.estimated = all.sampled_out > 0;
  if (!all.correction.empty()) line.rule = all.correction;
  if (all.isolated > 0) line.error = all.isolation_error;
  if (bounded == 0) return {line};
  return {line, bounds};
}

void add_variant(ReportRow& row, const KindLine& line) {
  const Variant none;
  const Variant* only = line.variants.size() == 1 ? line.variants[0].variant : &none;
  const Variant& variant = line.variant != nullptr ? *line.variant : *only;
  const bool programs_differ = std::ranges::any_of(line.variants, [&](const KindLine& part) {
    return part.variant->program != line.variants[0].variant->program;
  });
  row.text("global_size", "global", size_text(variant.global_size))
      .text("local_size", "local", size_text(variant.local_size))
      .text("program_hash", heading_if(programs_differ, "program"), hash_text(variant.program))
      .withhold_if(line.variant == nullptr);
}

}  // namespace

std::vector<KindLine> kind_lines(const Report& report) {
  std::map<CommandKind, const DurationRow*> judged;
  for (const DurationRow& row : report.verdict.durations) {
    judged[row.kind] = &row;
  }
  std::vector<KindLine> lines;
  for (const auto& [kind, totals] : report.analysis.commands) {
    KindLine blank{.kind = &kind, .rule = rule_against_type(report.verdict, kind)};
    std::vector<KindLine> sums = lines_of(totals.all, blank);
    for (const auto& [variant, statistics] : totals.variants) {
      blank.variant = &variant;
      for (KindLine& line : lines_of(statistics, blank)) {
        (line.believed() ? sums.front() : sums.back()).variants.push_back(std::move(line));
      }
    }
    for (KindLine& sum : sums) {
      sum.judged = judged[kind];
      lines.push_back(std::move(sum));
    }
  }
  return lines;
}

ReportRow line_row(const Report& report, const KindLine& line, double whole) {
  constexpr const char* kBasisNames[] = {"measured", "unrefuted",  "corrected",
                                         "isolated", "host bound", "unknown"};
  const CommandKind& kind = *line.kind;
  const Durations& durations = line.durations;
  const std::uint64_t timed = durations.each.count();
  const std::string_view at_most = line.basis == LineBasis::kHostBound ? kAtMost : "";
  const std::string full_name = demangled(kind.name);

  ReportRow row = device_row(report, kind.device);
  row.name("name", kind.is_kernel() ? "kernel" : "command", kind.label())
      .text("demangled_name", "", full_name != kind.name ? full_name : "")
      .text("command_type", "", command_type_name(kind.type));
  add_variant(row, line);
  row.count("count", "count", line.count)
      .count("timed", heading_if(line.count > timed, "timed"), timed)
      .time("total_ns", "total", only_if(timed > 0, line.total), line.estimated ? kAbout : at_most)
      .time("error_ns", "error", line.error, "+/-")
      .share("share", "share", only_if(line.believed() && whole > 0, line.total / whole))
      .time("min_ns", "", only_if(timed > 0, durations.each.min()));
  add_percentiles(row, durations.each, at_most);
  // A mapping need not move the bytes that it names.
  const bool moves = class_of(kind.type) == CommandClass::kTransfer && durations.bytes > 0;
  row.histogram("histogram", "spread", durations.each)
      .withhold_if(!line.believed() || !is_typical(durations.each))
      .number("mean_bytes", "mean size", Unit::kBytes,
              only_if(durations.bytes > 0, durations.bytes / std::max<double>(timed, 1)))
      .number("bytes_per_second", "bandwidth", Unit::kBytesPerSecond,
              only_if(moves && durations.total > 0,
                      durations.bytes * 1e9 / std::max(durations.total, 1.0)),
              at_most.empty() ? "" : kAtLeast)
      .text("state", "driver's time",
            line.judged ? std::string(state_name(line.judged->total.all.state())) : "")
      .note(line.judged ? state_reason(*line.judged) : "")
      .text("basis", heading_if(line.basis != LineBasis::kMeasured || line.estimated, "basis"),
            kBasisNames[static_cast<int>(line.basis)] +
                std::string(line.estimated ? ", sampled" : ""))
      .text("rule", "because of", line.rule);
  for (const KindLine& variant : line.variants) {
    row.parts.push_back(line_row(report, variant, whole));
  }
  return row;
}

}  // namespace clwitness
