#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/base/text.h"
#include "tools/report/present/kind_lines.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

// The lines of one table, added up.
struct LineSum {
  std::uint64_t count = 0;
  double believed = 0;
  double bounded = 0;
  bool estimated = false;
  const KindLine* longest = nullptr;

  void add(const KindLine& line) {
    if (line.basis == KindLine::Basis::kUnknown) return;
    count += line.estimated ? line.count : line.durations.each.count();
    estimated |= line.estimated;
    if (!line.believed()) {
      bounded += line.durations.share * line.total / std::max(line.durations.total, 1.0);
      return;
    }
    believed += line.total;
    if (longest == nullptr || line.total > longest->total) longest = &line;
  }

  std::string amount() const {
    const char* about = estimated ? "an estimated " : "";
    if (longest == nullptr) return fmt::format("at most {}{}", about, duration_text(bounded));
    const std::string main = about + duration_text(believed);
    return bounded > 0 ? fmt::format("{}, plus at most {} for those without usable counters", main,
                                     duration_text(bounded))
                       : main;
  }
};

void say_total(Section& section, std::string_view topic, std::string_view noun, const LineSum& sum,
               Prominence prominence) {
  if (sum.count == 0) return;
  std::string text = fmt::format("{} took {}", counted(sum.count, noun), sum.amount());
  const KindLine* longest = sum.longest;
  if (longest != nullptr && sum.count > 1 && longest->total > sum.bounded) {
    const Distribution& each = longest->durations.each;
    text += longest->count == sum.count
                ? ": " + longest->kind->phrase()
                : fmt::format(". The most went to {}: {}", longest->kind->phrase(),
                              duration_text(longest->total));
    // One median says little of launches that differ in size.
    if (is_typical(each) && longest->variants.size() <= 1) {
      text += ", with a median of " + duration_text(static_cast<double>(each.median()));
    }
  }
  section.say(topic, text + ".", prominence);
}

// All kinds together, leaving out the durations themselves.
struct BasisCounts {
  std::uint64_t discredited = 0;
  std::uint64_t discredited_kernels = 0;
  std::uint64_t sampled_out = 0;
  std::uint64_t batched = 0;
  std::uint64_t isolated = 0;
  std::set<std::string> rules;

  explicit BasisCounts(const CommandTable& table) {
    for (const auto& [kind, totals] : table) {
      const KindStatistics& all = totals.all;
      sampled_out += all.sampled_out;
      batched += all.batched;
      isolated += all.isolated;
      discredited += all.discredited.each.count();
      discredited_kernels += kind.is_kernel() ? all.discredited.each.count() : 0;
      if (!all.discredited.each.empty() && !all.rule.empty()) rules.insert(all.rule);
    }
  }
};

void say_bases(Section& section, const Report& report) {
  const BasisCounts counts(report.analysis.commands);
  for (const auto& [device, time] : report.analysis.wall.devices) {
    const double scale = report.verdict.devices[device].clock.scale;
    if (scale == 1) continue;
    section.say("corrected",
                on_device(report, device,
                          fmt::format("the driver does not count in nanoseconds. Durations marked "
                                      "\"corrected\" are its own, multiplied by {:.5g}.",
                                      scale)),
                Prominence::kWarning);
  }
  if (counts.discredited > 0) {
    const bool can_serialize = !report.verdict.from_tables && !report.verdict.serialized;
    section.say("host-bound",
                fmt::format("The counters of {} cannot be used{}. \"<=\" marks an upper bound: the "
                            "host's time from the enqueue call to completion.{}",
                            counted(counts.discredited, "command"), rules_text(counts.rules),
                            can_serialize ? " `clwitness run --serialize` times each alone." : ""),
                counts.discredited_kernels > 0 ? Prominence::kWarning : Prominence::kDetail);
  }
  if (counts.isolated > 0) {
    section.say("isolated",
                fmt::format("\"Isolated\" durations do not use the driver's counters. The host "
                            "timed {} alone, and took off the cost of a launch.",
                            counted(counts.isolated, "command")),
                Prominence::kWarning);
  }
  if (report.analysis.not_isolated > 0) {
    section.say("not-isolated",
                fmt::format("Not isolated: {}. --serialize lets a command through if it may be "
                            "waiting for a user event or for another thread.",
                            counted(report.analysis.not_isolated, "command")),
                Prominence::kWarning);
  }
  if (counts.batched > 0) {
    section.say("batched",
                fmt::format("The driver timed whole batches: {} share their START and END "
                            "with a neighbour, so none has a duration of its own.",
                            counted(counts.batched, "command")),
                Prominence::kWarning);
  }
  if (counts.sampled_out > 0) {
    section.say("sampled",
                fmt::format("{} were not timed. Totals marked \"~\" are estimates, scaled up from "
                            "the timed commands of the same kind.",
                            counted(counts.sampled_out, "command")),
                Prominence::kWarning);
  }
}

void say_doubts(Section& section, const std::vector<KindLine>& lines) {
  std::uint64_t timeless = 0;
  for (const KindLine& line : lines) {
    if (line.kind->is_kernel() && line.basis <= KindLine::Basis::kCorrected &&
        line.durations.total == 0) {
      timeless += line.durations.each.count();
    }
  }
  if (timeless > 0) {
    section.say("timeless",
                fmt::format("The driver gives 0 ns for {}. Unless its clock is coarse, that is "
                            "wrong. `clwitness probe` tests for it.",
                            counted(timeless, "kernel run")),
                Prominence::kWarning);
  }
  if (std::ranges::count(lines, KindLine::Basis::kUnrefuted, &KindLine::basis) > 0) {
    section.say("unrefuted",
                "Durations marked \"unrefuted\" fit what the host saw, but the driver got others "
                "of the same type wrong.",
                Prominence::kHint);
  }
}

void say_empty_maps(Section& section, const CommandTable& table) {
  for (const auto& [kind, totals] : table) {
    const std::uint64_t count = totals.all.copied_nothing;
    if (count == 0) continue;
    section.say("zero-copy",
                fmt::format("{} copied nothing in {} of {}: it was over too soon for a copy. Bytes "
                            "divided by its duration is no bandwidth.",
                            kind.phrase(), grouped(count), counted(totals.all.count, "run")),
                Prominence::kWarning);
  }
}

}  // namespace

Section device_time_section(const Report& report) {
  Section section{"device_time", "Which kernels and transfers took the time?"};
  const std::vector<KindLine> lines = kind_lines(report);
  LineSum kernel_sum;
  LineSum transfer_sum;
  LineSum other_sum;
  for (const KindLine& line : lines) {
    (line.kind->is_kernel() ? kernel_sum : other_sum).add(line);
    if (class_of(line.kind->type) == CommandClass::kTransfer) transfer_sum.add(line);
  }
  Listing kernels{.key = "kernels",
                  .title = "Kernels",
                  .note =
                      "A kernel that ran with several work sizes, or came from several programs, "
                      "has a row for each under its total.",
                  .first_screen = {"name", "global_size", "local_size", "program_hash", "count",
                                   "total_ns", "error_ns", "share", "median_ns", "state", "basis"}};
  Listing transfers{"transfers", "Transfers and other commands"};
  // Beside kernels, transfers are on the first screen only where they matter.
  if (other_sum.believed + other_sum.bounded > (kernel_sum.believed + kernel_sum.bounded) / 4) {
    transfers.first_screen = {"name",      "count",      "total_ns",         "error_ns",
                              "median_ns", "mean_bytes", "bytes_per_second", "state",
                              "basis"};
  }
  for (const KindLine& line : lines) {
    const bool kernel = line.kind->is_kernel();
    const LineSum& sum = kernel ? kernel_sum : other_sum;
    (kernel ? kernels : transfers)
        .rows.push_back(line_row(report, line, sum.believed + sum.bounded));
  }
  for (Listing* table : {&kernels, &transfers}) {
    table->sort_descending("total_ns");
    if (!table->first_screen.empty()) table->first_screen.push_back("device_name");
    section.tables.push_back(std::move(*table));
  }
  say_total(section, "kernel-total", "kernel run", kernel_sum, Prominence::kHeadline);
  say_total(section, "transfer-total", "transfer", transfer_sum, Prominence::kDetail);
  if (section.answers.empty()) section.say("nothing", "No kernel or transfer could be timed.");
  say_bases(section, report);
  say_doubts(section, lines);
  say_empty_maps(section, report.analysis.commands);
  add_marker_intervals(section, report);
  return section;
}

}  // namespace clwitness
