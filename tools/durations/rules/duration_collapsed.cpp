#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/durations/rules/rules.h"

namespace clwitness::durations {
namespace {

// Completes "The durations of 20 kernels look too short: ".
std::string_view sign_text(Shortfall::Sign sign) {
  constexpr std::string_view kTexts[] = {
      "they are 0 or next to it, on a timer that could measure them.",
      "they are all exactly the same, and explain little of the host's wait.",
      "the time that they leave unexplained grows with them, as launch cost and load do not.",
      "after END the host waits far longer, every time, than launch cost or load explain.",
      "run alone, they take far longer on the host's clock, launch cost aside.",
      "they are a fraction of other runs of the same kernel, in as much of the host's time."};
  return kTexts[static_cast<std::size_t>(sign)];
}

Witness shortfall_witness(const Shortfall& shortfall) {
  const Launch& launch = shortfall.example.launch;
  const std::int64_t idle = shortfall.example.idle();
  const UnexplainedWait wait{stamp_of(launch, kStart), stamp_of(launch, kEnd),
                             launch.duration + idle};
  const std::string rest =
      idle > 0 ? fmt::format(" The counters leave {} beside it unexplained.", time_text(idle)) : "";
  return {.argument = fmt::format("Command {} reports {} from START to END.{}", launch.id,
                                  time_text(launch.duration), rest),
          .stamps = {wait.start, wait.end},
          .device_ns = device_gap(launch.start, launch.end),
          .contradiction = wait};
}

}  // namespace

Finding duration_collapsed(const std::vector<Shortfall>& shortfalls) {
  Finding finding = finding_of(kDurationCollapsed);
  finding.affects_durations = true;
  for (const Shortfall& shortfall : shortfalls) {
    const SeriesSamples& samples = *shortfall.samples;
    const Row& row = *samples.series->row;
    const bool whole = shortfall.only.empty();
    const std::uint64_t count = whole ? samples.timed : shortfall.only.size();
    cover(finding, row, kDurationCounters, count);
    finding.wrong_durations[{row.type, row.name}] += count;
    std::vector<CommandId> commands = whole ? samples.commands : shortfall.only;
    std::ranges::sort(commands);
    Coverage coverage{.type = row.type, .counters = kDurationCounters, .count = count};
    if (commands.size() < count) coverage.every_launch_of = row.name;
    for (const CommandId id : commands) {
      list_command(finding, id);
      coverage.commands.add(id);
    }
    finding.covers.push_back(std::move(coverage));
  }
  const Shortfall& plainest = *std::ranges::min_element(shortfalls, {}, [](const Shortfall& one) {
    return std::pair(one.sign, -one.example.idle());
  });
  finding.message = fmt::format("The durations of {} look too short: {}",
                                counted(finding.count, "kernel"), sign_text(plainest.sign));
  finding.witness = shortfall_witness(plainest);
  return finding;
}

const RulePage kDurationCollapsed = {
    .id = "duration-collapsed",
    .level = Level::kSuspect,
    .summary = "Kernels report far less time than the host waits for them.",
    .specification = "START and END are the moments when a kernel starts and finishes executing.",
    .proof =
        "A duration that is too short stays inside its host window, so this is no proof. The rule "
        "looks at the time that the counters leave unexplained, and fires when that follows the "
        "kernel. The signs are: durations of 0 on a timer that could measure them; durations that "
        "are all exactly equal; a rest of at least three times the duration that grows with it; a "
        "rest of 2 ms after one kernel's END and not after another's, or of 25 ms; a few runs that "
        "are far shorter than the others in as much host time; and, under --serialize, a host time "
        "half as long again. Launch cost, first launches, late waits, load and a driver that "
        "reports completion late all pass, and leave the durations unconfirmed.",
    .consequence = "Throughput figures come out far too high, and a slow kernel escapes notice.",
    .remedy =
        "Run with --serialize to time the kernels on the host, or with --repair to give the "
        "program those times. clwitness probe can prove the fault.",
    .example = "Two kernels report 0.5 and 0.05 ms, and the host waits 5 and 0.5 ms for them."};

}  // namespace clwitness::durations
