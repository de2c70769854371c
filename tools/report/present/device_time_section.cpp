#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/base/text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

enum class LineBasis : std::uint8_t { kMeasured, kUnrefuted, kCorrected, kHostBound, kUnknown };

// The commands of one kind whose durations are known in one way.
struct KindLine {
  const CommandKind* kind;
  LineBasis basis;
  std::uint64_t count;  // with those that were sampled out or never finished
  Durations durations;
  double total;
  bool estimated = false;  // the total was scaled up from a sample
  std::string rule;

  bool believed() const { return basis <= LineBasis::kCorrected; }
};

// The rule that caught some durations of this type of command. The rest may only have been lucky.
std::string rule_against_type(const RunVerdict& run, const CommandKind& kind) {
  const TrustTable& trust = run.devices.at(kind.device).trust;
  const auto row = trust.find(kind.type);
  if (row == trust.end()) return "";
  const Trust& worse = std::ranges::max(row->second[kStart], row->second[kEnd], {}, &Trust::state);
  return worse.state >= Trust::State::kSuspect ? worse.rule : "";
}

void add_lines(const RunVerdict& run, const CommandKind& kind, const KindStatistics& all,
               std::vector<KindLine>& lines) {
  Durations bounds = all.discredited;
  if (all.believed.each.empty()) {
    bounds.merge(all.unsampled);
    const LineBasis basis = bounds.each.empty() ? LineBasis::kUnknown : LineBasis::kHostBound;
    lines.push_back({&kind, basis, all.count, bounds, bounds.total, false, all.rule});
    return;
  }
  const double missed = all.believed.each.mean() * static_cast<double>(all.sampled_out);
  const std::string rule = all.corrected ? all.correction : rule_against_type(run, kind);
  const LineBasis basis = all.corrected  ? LineBasis::kCorrected
                          : rule.empty() ? LineBasis::kMeasured
                                         : LineBasis::kUnrefuted;
  lines.push_back({&kind, basis, all.count - bounds.each.count(), all.believed,
                   all.believed.total + missed, all.sampled_out > 0, rule});
  if (bounds.each.empty()) return;
  lines.push_back(
      {&kind, LineBasis::kHostBound, bounds.each.count(), bounds, bounds.total, false, all.rule});
}

bool is_kernel_kind(const CommandKind& kind) {
  return class_of(kind.type) == CommandClass::kKernel || kind.type == 0;
}

void add_line(Table& table, const Report& report, const KindLine& line) {
  constexpr const char* kBasisNames[] = {"measured", "unrefuted", "corrected", "host bound",
                                         "unknown"};
  const Durations& durations = line.durations;
  const bool bound = line.basis == LineBasis::kHostBound;
  const bool any = !durations.each.empty();
  const bool kernel = is_kernel_kind(*line.kind);
  ReportRow& row = add_device_row(table, report, line.kind->device);
  row.text("name", kernel ? "kernel" : "command", line.kind->label())
      .text("command_type", "", command_type_name(line.kind->type))
      .count("count", "count", line.count)
      .count("timed", line.count > durations.each.count() ? "timed" : "", durations.each.count())
      .time("total_ns", "total", only_if(any, line.total),
            bound            ? kAtMost
            : line.estimated ? kAbout
                             : "");
  add_percentiles(row, durations.each, bound ? kAtMost : "");
  // A mapping need not move the bytes that it names.
  const bool moves = class_of(line.kind->type) == CommandClass::kTransfer && durations.bytes > 0;
  row.number("mean_bytes", "mean size", Unit::kBytes,
             only_if(durations.bytes > 0,
                     durations.bytes / std::max<double>(durations.each.count(), 1)))
      .number("bytes_per_second", "bandwidth", Unit::kBytesPerSecond,
              only_if(moves && durations.total > 0,
                      durations.bytes * 1e9 / std::max(durations.total, 1.0)),
              bound ? kAtLeast : "")
      .text("basis", "basis",
            kBasisNames[static_cast<int>(line.basis)] +
                std::string(line.estimated ? ", sampled" : ""))
      .text("rule", "because of", line.rule);
}

// The lines of one table, added up.
struct LineSum {
  std::uint64_t count = 0;
  double believed = 0;
  double bounded = 0;
  bool estimated = false;
  const KindLine* longest = nullptr;

  void add(const KindLine& line) {
    if (line.basis == LineBasis::kUnknown) return;
    count += line.estimated ? line.count : line.durations.each.count();
    believed += line.believed() ? line.total : 0;
    bounded += line.believed() ? 0 : line.durations.share;
    estimated |= line.estimated;
    if (line.believed() && (longest == nullptr || line.total > longest->total)) longest = &line;
  }

  std::string amount() const {
    if (longest == nullptr) return "at most " + duration_text(bounded);
    const std::string main = (estimated ? "an estimated " : "") + duration_text(believed);
    return bounded > 0 ? fmt::format("{}, plus at most {} for those without usable counters", main,
                                     duration_text(bounded))
                       : main;
  }
};

void say_total(Section& section, std::string_view topic, std::string_view noun,
               const LineSum& sum) {
  if (sum.count == 0) return;
  std::string text = fmt::format("{} took {}", counted(sum.count, noun), sum.amount());
  const KindLine* longest = sum.longest;
  if (longest != nullptr && sum.count > 1 && longest->total > sum.bounded) {
    const std::string median = duration_text(static_cast<double>(longest->durations.each.median()));
    text += longest->count == sum.count
                ? fmt::format(": {}, with a median of {}", longest->kind->phrase(), median)
                : fmt::format(
                      ". The most went to {}: {}{}, with a median of {}", longest->kind->phrase(),
                      duration_text(longest->total),
                      sum.bounded > 0 ? "" : " (" + share_text(longest->total, sum.believed) + ")",
                      median);
  }
  section.say(topic, text + ".");
}

std::string rules_text(const std::set<std::string>& rules) {
  return rules.empty() ? "" : " (" + listed({rules.begin(), rules.end()}) + ")";
}

void say_bases(Section& section, const Report& report) {
  std::uint64_t discredited = 0;
  std::uint64_t sampled_out = 0;
  std::uint64_t batched = 0;
  std::set<std::string> rules;
  for (const auto& [kind, statistics] : report.analysis.commands) {
    sampled_out += statistics.sampled_out;
    batched += statistics.batched;
    discredited += statistics.discredited.each.count();
    if (!statistics.discredited.each.empty() && !statistics.rule.empty()) {
      rules.insert(statistics.rule);
    }
  }
  for (std::size_t device = 0; device < report.verdict.devices.size(); ++device) {
    const double scale = report.verdict.devices[device].clock.scale;
    if (scale == 1) continue;
    section.say("corrected",
                on_device(report, device,
                          fmt::format("the driver does not count in nanoseconds. Durations marked "
                                      "\"corrected\" are its own, multiplied by {:.5g}.",
                                      scale)));
  }
  if (discredited > 0) {
    section.say("host-bound",
                fmt::format("The counters of {} cannot be used{}. In their place stands the bound "
                            "that the host saw, from the enqueue call to completion.",
                            counted(discredited, "command"), rules_text(rules)));
  }
  if (batched > 0) {
    section.say("batched",
                fmt::format("The driver timed whole batches: {} share their START and END "
                            "with a neighbour, so none has a duration of its own.",
                            counted(batched, "command")));
  }
  if (sampled_out > 0) {
    section.say("sampled",
                fmt::format("{} had no event, so totals are scaled up from the timed "
                            "commands of each kind, or are host bounds where there were none.",
                            counted(sampled_out, "command")));
  }
}

void say_timeless(Section& section, const std::vector<KindLine>& lines) {
  std::uint64_t timeless = 0;
  for (const KindLine& line : lines) {
    if (is_kernel_kind(*line.kind) && line.believed() && line.durations.total == 0) {
      timeless += line.durations.each.count();
    }
  }
  if (timeless == 0) return;
  section.say("timeless", fmt::format("The driver gives 0 ns for {}. Unless its clock is coarse, "
                                      "doubt that: a duration that is too short cannot be refuted. "
                                      "`clwitness probe` tests for it.",
                                      counted(timeless, "kernel run")));
}

Table marker_table(const Report& report) {
  constexpr const char* kTrustedNames[] = {"yes", "unchecked", "once corrected", "no"};
  Table table{"marker_intervals", "Marker-to-marker intervals",
              "From the END of one marker to the END of the next on its queue. Work is the median "
              "time of the commands between them; the rest of an interval is idle time."};
  for (const auto& [kind, pairs] : report.analysis.markers) {
    ReportRow& row = add_device_row(table, report, kind.device);
    row.text("around", "around", kind.around).count("count", "count", pairs.count);
    add_percentiles(row, pairs.intervals,
                    kind.trusted == MarkerPairKind::Trusted::kNo ? kAtMost : "");
    row.time("work_ns", "work", only_if(!pairs.work.empty(), pairs.work.median()))
        .text("trusted", "trusted", kTrustedNames[static_cast<int>(kind.trusted)])
        .text("rule", "because of", kind.rule);
  }
  table.sort_descending("count");
  return table;
}

void say_markers(Section& section, const MarkerIntervals& markers) {
  std::uint64_t all = 0;
  std::map<MarkerPairKind::Trusted, std::uint64_t> counts;
  std::set<std::string> rules;
  for (const auto& [kind, pairs] : markers) {
    all += pairs.count;
    counts[kind.trusted] += pairs.count;
    if (!kind.rule.empty()) rules.insert(kind.rule);
  }
  if (all == 0) return;
  constexpr const char* kJudgements[] = {"can be trusted", "could not be checked",
                                         "can be trusted once corrected", "cannot be trusted"};
  const auto [worst, count] = *counts.rbegin();
  section.say("markers",
              fmt::format("{}{} {}{}.", count < all ? grouped(count) + " of the " : "The ",
                          counted(all, "marker-to-marker interval"),
                          kJudgements[static_cast<int>(worst)], rules_text(rules)));
}

}  // namespace

Section device_time_section(const Report& report) {
  Section section{"device_time", "Where did the device's time go?"};
  std::vector<KindLine> lines;
  for (const auto& [kind, statistics] : report.analysis.commands) {
    add_lines(report.verdict, kind, statistics, lines);
  }
  Table kernels{"kernels", "Kernels"};
  Table transfers{"transfers", "Transfers and other commands"};
  LineSum kernel_sum;
  LineSum transfer_sum;
  for (const KindLine& line : lines) {
    const bool kernel = is_kernel_kind(*line.kind);
    add_line(kernel ? kernels : transfers, report, line);
    if (kernel) kernel_sum.add(line);
    if (class_of(line.kind->type) == CommandClass::kTransfer) transfer_sum.add(line);
  }
  kernels.sort_descending("total_ns");
  transfers.sort_descending("total_ns");
  section.tables = {std::move(kernels), std::move(transfers), marker_table(report)};

  say_total(section, "kernel-total", "kernel run", kernel_sum);
  say_total(section, "transfer-total", "transfer", transfer_sum);
  if (section.answers.empty()) section.say("nothing", "No kernel or transfer could be timed.");
  say_bases(section, report);
  say_timeless(section, lines);
  if (std::ranges::count(lines, LineBasis::kUnrefuted, &KindLine::basis) > 0) {
    section.say("unrefuted",
                "Durations marked \"unrefuted\" fit what the host saw, but the driver got others "
                "of the same type wrong.");
  }
  say_markers(section, report.analysis.markers);
  return section;
}

}  // namespace clwitness
