#include <fmt/core.h>

#include "tools/findings/device_text.h"
#include "tools/mistakes/mistakes.h"

namespace clwitness {
namespace {

std::vector<Finding> find_repeated_reads(const Readings& readings,
                                         std::span<const Finding> /*faults*/) {
  const QueryColumns& queries = readings.table().queries;
  Finding finding = finding_of(kStartReadTwice.page);
  for (std::uint64_t index = 1; index < queries.size; ++index) {
    const CommandId id = queries.event[index];
    const Counter counter = queries.counter[index];
    if (id != queries.event[index - 1] || counter != queries.counter[index - 1]) continue;
    const auto has_value = [&](std::uint64_t query) {
      return queries.answer_state[query] == Reading::State::kValue;
    };
    if (id == kNoCommand || queries.user_event[index] || !has_value(index - 1)) continue;
    const CommandReading reading = readings.of(id);
    if (!reading.timing.finished() || (counter != kStart && counter != kEnd)) continue;
    if (reading.read != bit(counter) || !has_value(index)) continue;
    count_command(finding, reading.kind(), id, bit(counter));
    finding.witness.stamps = {readings.stamp(reading, kStart), readings.stamp(reading, kEnd)};
  }
  if (finding.counters.size() != 1) return {};
  // Whoever reads the other counter of any command may be timing a sequence.
  const Counter missing = finding.counters[0] == kStart ? kEnd : kStart;
  for (std::uint64_t index = 0; index < queries.size; ++index) {
    if (queries.counter[index] == missing) return {};
  }
  finding.spoils_readings = true;
  finding.message =
      fmt::format("The program read {} twice in a row, and never {}, of {}.",
                  counter_name(finding.counters[0]), counter_name(missing), commands_text(finding));
  finding.witness.argument = "The difference of the two is always 0.";
  return {finding};
}

}  // namespace

const Mistake kStartReadTwice = {
    find_repeated_reads,
    {.id = "start-read-twice",
     .level = Level::kAdvice,
     .summary = "The program reads START twice in place of START and END.",
     .specification = "A duration is CL_PROFILING_COMMAND_END less CL_PROFILING_COMMAND_START.",
     .proof =
         "The program read START of an event twice in a row, and END of no event at all; or the "
         "other way round.",
     .consequence = "Every duration comes out as 0.",
     .remedy =
         "Pass CL_PROFILING_COMMAND_START to one query and CL_PROFILING_COMMAND_END to the other.",
     .example = "A query is copied, and its constant is left unchanged.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
