#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "tools/base/text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

struct PartName {
  const char* id;
  const char* label;
  const char* phrase;  // after "went to"
  bool always = true;  // listed even if it took no time
};

constexpr PartName kPartNames[kRunParts] = {
    {"builds", "builds", "building programs"},
    {"kernels", "kernels", "kernels"},
    {"transfers", "transfers", "transfers"},
    {"first-launches", "first launches", "the driver preparing kernels for their first launch",
     false},
    {"other-waits", "waiting", "waiting for commands", false},
    {"driver", "in the driver", "calls into the driver"},
    {"unrecorded", "not recorded", "", false},
    {"outside", "outside OpenCL", "host code outside OpenCL"},
};

// "mostly X", if `names` has one with a good part of `whole`.
std::string mostly(const std::map<std::string, double>& names, double whole) {
  const auto most =
      std::ranges::max_element(names, {}, [](const auto& entry) { return entry.second; });
  if (most == names.end() || most->second < whole / 2 || whole == 0) return "";
  return (names.size() > 1 ? "mostly " : "") + most->first;
}

std::string commands_detail(const Analysis& analysis, RunPart part) {
  std::uint64_t count = 0;
  double total = 0;
  std::map<std::string, double> times;
  for (const auto& [kind, totals] : analysis.commands) {
    const bool works = class_of(kind.type) != CommandClass::kSync;
    if (!works || kind.is_kernel() != (part == RunPart::kKernels)) continue;
    count += totals.all.believed.each.count();
    total += totals.all.believed.total;
    times[kind.phrase()] += totals.all.believed.total;
  }
  if (count == 0) return "";
  const std::string most = mostly(times, total);
  return counted(count, part == RunPart::kKernels ? "run" : "command") +
         (most.empty() ? "" : ", " + most);
}

std::string calls_detail(const Analysis& analysis, RunPart part) {
  std::uint64_t builds = 0;
  double late_compiling = 0;
  std::map<std::string, double> times;
  for (const auto& [call, group] : analysis.calls.groups) {
    if (call.mode == CallSignature::Mode::kBuild) {
      builds += group.durations.count();
    } else if (compiles_lazily(call.function)) {
      late_compiling += group.parts.driver;
    } else if (!call.function.empty()) {
      // Waits and enqueue calls may hold what first launches cost.
      const double launches =
          call.mode >= CallSignature::Mode::kWait ? analysis.budget[RunPart::kFirstLaunches] : 0;
      times.try_emplace(call.function, -launches).first->second += group.parts.driver;
    }
  }
  if (part != RunPart::kBuilds) return mostly(times, analysis.budget[part]);
  if (builds == 0) return "";
  return counted(builds, "build") +
         (late_compiling > analysis.budget[part] / 2 ? ", mostly when asked for the binaries" : "");
}

std::string detail_of(const Report& report, RunPart part) {
  switch (part) {
    case RunPart::kBuilds:
    case RunPart::kDriver:
      return calls_detail(report.analysis, part);
    case RunPart::kKernels:
    case RunPart::kTransfers:
      return commands_detail(report.analysis, part);
    case RunPart::kFirstLaunches:
      return "many drivers compile a kernel then";
    case RunPart::kOtherWaits:
      return report.selection.region.empty() ? "their counters are wrong or missing"
                                             : "from other regions, or with no usable counters";
    case RunPart::kUnrecorded:
      return "recording paused, to keep within --budget";
    case RunPart::kOutside:
      return "";
  }
  return "";
}

PartName name_of(const Report& report, RunPart part) {
  if (part == RunPart::kOutside && report.verdict.from_tables) {
    return {"outside", "between commands", "the time between commands"};
  }
  PartName name = kPartNames[static_cast<std::size_t>(part)];
  name.always &= !report.verdict.from_tables;
  return name;
}

std::string run_length_text(const Report& report) {
  const RunVerdict& run = report.verdict;
  const std::string total = duration_text(report.analysis.budget.total());
  std::string text = !report.selection.is_whole() ? "The selected part took " + total
                     : run.from_tables
                         ? "The run took " + total + " from its first command to its last"
                         : "The run took " + total + " from its first OpenCL call to its last";
  return text +
         (run.files > 1 ? fmt::format(", summed over {} processes.", grouped(run.files)) : ".");
}

void say_main_cost(Section& section, const Report& report) {
  const TimeBudget& budget = report.analysis.budget;
  const auto largest_before = [&](RunPart end) {
    const auto parts = std::span(budget.parts).first(static_cast<std::size_t>(end));
    return static_cast<RunPart>(std::ranges::max_element(parts) - parts.begin());
  };
  const double recorded = budget.total() - budget[RunPart::kUnrecorded];
  const auto cost = [&](RunPart part) {
    return fmt::format("{}: {} ({})", name_of(report, part).phrase, duration_text(budget[part]),
                       share_text(budget[part], recorded));
  };
  const RunPart inside = largest_before(RunPart::kUnrecorded);
  const bool outside_leads = budget[RunPart::kOutside] > budget[inside];
  std::string text = fmt::format(
      "{} {} most went to {}.", run_length_text(report),
      recorded < budget.total() ? "Of the " + duration_text(recorded) + " recorded, the" : "The",
      cost(outside_leads ? RunPart::kOutside : inside));
  if (outside_leads && budget[inside] > 0) text += fmt::format(" Next: {}.", cost(inside));
  section.say("main-cost", text, Prominence::kHeadline);
}

Listing parts_table(const Report& report) {
  const TimeBudget& budget = report.analysis.budget;
  Listing table{.key = "parts",
                .title = "The whole run",
                .note =
                    "Each moment counts once, for the first row that applies. So a call that "
                    "waits for a kernel counts as that kernel's time.",
                .first_screen = {"label", "time_ns", "share", "detail"}};
  for (std::size_t index = 0; index < kRunParts; ++index) {
    const auto part = static_cast<RunPart>(index);
    const PartName name = name_of(report, part);
    // Commands without usable counters did not take 0 ns: their time is under "waiting".
    const bool unknown = (part == RunPart::kKernels || part == RunPart::kTransfers) &&
                         budget[RunPart::kOtherWaits] > 0;
    if (budget.total() == 0 || ((!name.always || unknown) && budget[part] == 0)) continue;
    table.add_row()
        .text("part", "", name.id)
        .text("label", "part", name.label)
        .time("time_ns", "time", budget[part])
        .share("share", "share", budget[part] / budget.total())
        .text("detail", "detail", detail_of(report, part));
  }
  return table;
}

Listing gaps_table(const Report& report) {
  Listing table{.key = "idle_gaps",
                .title = "Longest idle gaps",
                .note = "No recorded call was in progress, and no command is known to have run.",
                .ranked = true};
  for (const IdleGap& gap : report.analysis.budget.gaps) {
    table.add_row()
        .text("process", heading_if(report.verdict.files > 1, "process"), gap.process)
        .time("duration_ns", "idle for", gap.length)
        .time("start_ns", "at", gap.start)
        .text("after", "after", gap.after)
        .text("before", "before", gap.before);
  }
  return table;
}

void say_gaps(Section& section, const TimeBudget& budget) {
  constexpr std::size_t kNamedGaps = 2;
  for (const IdleGap& gap :
       std::span(budget.gaps).first(std::min(budget.gaps.size(), kNamedGaps))) {
    const bool longest = &gap == budget.gaps.data();
    const bool noticeable = static_cast<double>(gap.length) > budget.total() / (longest ? 100 : 20);
    section.say(
        "idle-gap",
        fmt::format("The {} idle gap is {}, at {}: after {}, before {}.",
                    longest ? "longest" : "next", duration_text(static_cast<double>(gap.length)),
                    duration_text(static_cast<double>(gap.start)), gap.after, gap.before),
        noticeable ? Prominence::kHint : Prominence::kDetail);
  }
}

}  // namespace

Section run_time_section(const Report& report) {
  Section section{"run_time", "Where did the time go?"};
  section.tables = {parts_table(report), gaps_table(report)};
  if (report.analysis.budget.total() == 0) {
    section.say("nothing",
                report.selection.is_whole() ? "The trace holds no usable times."
                                            : "Nothing happened in the selected part of the run.",
                Prominence::kHeadline);
    return section;
  }
  say_main_cost(section, report);
  say_gaps(section, report.analysis.budget);
  return section;
}

}  // namespace clwitness
