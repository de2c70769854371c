#include <fmt/core.h>

#include <set>

#include "tools/base/text.h"
#include "tools/mistakes/mistakes.h"

namespace clwitness {
namespace {

std::vector<Finding> find_user_event_queries(const Readings& readings,
                                             std::span<const Finding> /*faults*/) {
  const Table& table = readings.table();
  std::set<std::uint64_t> events;
  for (std::uint64_t index = 0; index < table.queries.size; ++index) {
    if (table.queries.user_event[index]) events.insert(table.queries.event[index]);
  }
  if (events.empty()) return {};
  Finding finding = finding_of(kQueryUserEvent.page);
  finding.count = events.size();
  finding.spoils_readings = true;
  finding.message = fmt::format("The program queried the counters of {}. A user event has none.",
                                counted(events.size(), "user event"));
  finding.witness.argument = "Each such query gives CL_PROFILING_INFO_NOT_AVAILABLE.";

  const auto is_queried = [&](const EventRef& event) {
    return event.user_event && events.contains(event.id);
  };
  for (CommandId id = 0; id < table.commands.size; ++id) {
    if (std::ranges::none_of(table.wait_list(id), is_queried)) continue;
    const CommandReading gated = readings.of(id);
    if (!gated.timing.has_duration()) continue;
    finding.device = gated.kind().device;
    finding.witness = {
        fmt::format("Command {} waited {} for one of them, and then took {}.", id,
                    duration_text(gated.timing.window.begin - table.commands.entered[id]),
                    duration_text(gated.timing.duration)),
        {readings.stamp(gated, kStart), readings.stamp(gated, kEnd)},
        gated.timing.duration};
    if (!gated.timing.first_launch) break;
  }
  return {finding};
}

}  // namespace

const Mistake kQueryUserEvent = {
    find_user_event_queries,
    {.id = "query-user-event",
     .level = Level::kAdvice,
     .summary = "The program reads the counters of a user event.",
     .specification =
         "clGetEventProfilingInfo returns CL_PROFILING_INFO_NOT_AVAILABLE for a user event.",
     .proof = "The program queried an event that it had made with clCreateUserEvent.",
     .consequence = "The output keeps its old content, which the program then takes for a time.",
     .remedy = "Query the event of the command that waits for the user event. For the moment at "
               "which the user event was set, read the host's clock.",
     .example = "gate = clCreateUserEvent(...), then a query of END on gate: error -7.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
