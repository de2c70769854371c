#include <fmt/core.h>

#include "tools/durations/rules/rules.h"

namespace clwitness::durations {
namespace {

Witness computed_from(const ReadCommand& command, const WrongReads& wrong) {
  if (!wrong.durations && command.has_duration() &&
      command.row().command_class != CommandClass::kSync) {
    return {fmt::format("For command {}, END - START is not affected, but its {} cannot be "
                        "compared with those two.",
                        command.id,
                        has(command.read, kQueued)   ? "QUEUED"
                        : has(command.read, kSubmit) ? "SUBMIT"
                                                     : "COMPLETE"),
            {command.stamp(kStart), command.stamp(kEnd)}};
  }
  const Counter from = command.from_counter();
  const Counter to = command.to_counter();
  if (from == to) {
    return {
        fmt::format("It read {} for {} of command {}.", command.to, counter_name(to), command.id),
        {command.stamp(to)}};
  }
  const std::string bound =
      is_known(command.entered) && is_known(command.done)
          ? "; the host saw the whole command take " + time_text(command.done - command.entered)
          : "";
  // Unsigned, as the program will have subtracted them.
  return {fmt::format("For command {} it will have computed {} - {} = {} ns{}.", command.id,
                      counter_name(to), counter_name(from), command.to - command.from, bound),
          {command.stamp(from), command.stamp(to)}};
}

}  // namespace

std::vector<Finding> discredited_counter_read(const std::map<const Row*, WrongReads>& wrong_reads) {
  std::map<std::size_t, Finding> by_device;
  for (const auto& [row, wrong] : wrong_reads) {
    Finding& finding =
        by_device.try_emplace(row->device, finding_of(kDiscreditedCounterRead)).first->second;
    cover(finding, *row, wrong.counters, wrong.count);
    finding.affects_durations |= wrong.durations;
    for (const ReadCommand* command : wrong.listed) {
      if (finding.commands.empty() || command->id < finding.commands.front()) {
        finding.witness = computed_from(*command, wrong);
      }
      list_command(finding, command->id);
    }
  }
  std::vector<Finding> findings;
  for (auto& [device, finding] : by_device) {
    finding.message = fmt::format(
        "The program read wrong counters of {}, so {} that it computed from them are wrong.",
        covered_text(finding), finding.affects_durations ? "the times" : "any latencies");
    findings.push_back(std::move(finding));
  }
  return findings;
}

const RulePage kDiscreditedCounterRead = {
    .id = "discredited-counter-read",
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
    .scope = RulePage::Scope::kProgram};

}  // namespace clwitness::durations
