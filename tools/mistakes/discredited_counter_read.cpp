#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/findings/device_text.h"
#include "tools/mistakes/mistakes.h"
#include "tools/timing/duration_rows.h"

namespace clwitness {
namespace {

Witness computed_from(const Readings& readings, const CommandReading& reading, bool duration) {
  if (!duration && reading.has_duration() && reading.timing.works()) {
    return {fmt::format("For command {}, END - START is not affected, but its {} cannot be "
                        "compared with those two.",
                        reading.id,
                        has(reading.read, kQueued)   ? "QUEUED"
                        : has(reading.read, kSubmit) ? "SUBMIT"
                                                     : "COMPLETE"),
            {readings.stamp(reading, kStart), readings.stamp(reading, kEnd)}};
  }
  const Counter from = reading.from_counter();
  const Counter to = reading.to_counter();
  if (from == to) {
    return {
        fmt::format("It read {} for {} of command {}.", reading.to, counter_name(to), reading.id),
        {readings.stamp(reading, to)}};
  }
  const Interval window = reading.timing.window;
  const std::string bound =
      window.known() ? "; the host saw the whole command take " + duration_text(window.length())
                     : "";
  // Unsigned, as the program will have subtracted them.
  return {fmt::format("For command {} it will have computed {} - {} = {} ns{}.", reading.id,
                      counter_name(to), counter_name(from), reading.to - reading.from, bound),
          {readings.stamp(reading, from), readings.stamp(reading, to)}};
}

std::vector<Finding> find_discredited_reads(const Readings& readings,
                                            std::span<const Finding> faults) {
  std::map<std::size_t, Finding> by_device;
  Column<bool> counted;
  for (const Finding& fault : faults) {
    if (fault.level == Level::kAdvice) continue;
    for (const Coverage& cover : fault.covers) {
      cover.commands.for_each([&](CommandId id) {
        const CommandReading reading = readings.of(id);
        if (reading.read == 0 || !reading.timing.finished() || reading.kind().inner) return;
        const CounterMask read = reading.unrepaired();
        if (!misleads(read, cover) || counted[id]) return;
        counted.set(id, true);
        Finding& finding =
            by_device.try_emplace(fault.device, finding_of(kDiscreditedCounterRead.page))
                .first->second;
        const bool duration = reading.timing.wrong && (read & kDurationCounters) != 0;
        if (finding.commands.empty() || id < finding.commands.front()) {
          finding.witness = computed_from(readings, reading, duration);
        }
        finding.affects_durations |= duration;
        count_command(finding, reading.kind(), id, read);
      });
    }
  }
  std::vector<Finding> findings;
  for (auto& [device, finding] : by_device) {
    finding.message = fmt::format(
        "The program read wrong counters of {}, so {} that it computed from them are wrong.",
        commands_text(finding), finding.affects_durations ? "the times" : "any latencies");
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace

const Mistake kDiscreditedCounterRead = {
    find_discredited_reads,
    {.id = "discredited-counter-read",
     .level = Level::kAdvice,
     .summary = "The program reads counters that another finding shows to be wrong.",
     .specification = "Nothing: the program is entitled to right answers.",
     .proof =
         "The program's own clGetEventProfilingInfo calls returned values that another finding "
         "covers. A START and END that moved together pass if the program read nothing else, "
         "and so do values that --repair replaced.",
     .consequence =
         "The driver's fault has reached the program's output, and any decision made from it.",
     .remedy =
         "Run the program with --repair, or follow the advice of the finding against the driver.",
     .example = "The driver gives START = 2 and END = 3, and the program prints 1 ns.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
