#include "tools/diagnoses/query.h"

namespace clwitness {
namespace {

void find_leaked_events(const Inquiry& inquiry) {
  const Table& table = inquiry.table;
  if (table.held_events.size() < kRecurring) return;
  const HeldEvents& first = table.held_events.front();
  const HeldEvents& peak = table.held_events.back();
  if (!inquiry.trace.has(0, {first.time, peak.time})) return;

  // An event is needed while its command runs, and until its counters have been read.
  std::uint64_t needed = 0;
  std::uint64_t later = 0;
  const CommandColumns& commands = table.commands;
  for (CommandId id = 0; id < commands.size; ++id) {
    if (table.shape_of(id).event != Shape::Event::kProgram) continue;
    const HostTime done = commands.implied_done[id];
    if (commands.entered[id] > peak.time) {
      ++later;
    } else if (!is_known(done) || done > peak.time) {
      ++needed;
    }
  }
  for (std::uint64_t index = 0; index < table.queries.size; ++index) {
    const CommandId id = table.queries.event[index];
    needed += table.queries.counter[index] == kEnd && table.queries.entered[index] > peak.time &&
              id < commands.size && commands.entered[id] <= peak.time;
  }
  // A count that stopped growing long before the end is a pool.
  const double grew = static_cast<double>(peak.time - inquiry.trace.whole_run().begin);
  const auto earlier = static_cast<double>(commands.size - later);
  if (2 * needed > peak.count || 2 * static_cast<double>(later) > earlier) return;
  inquiry.report(
      {.message = fmt::format(
           "The program holds ever more events of finished commands: about {} near the end. Each "
           "keeps memory in the driver, and some drivers slow down as they pile up.",
           grouped(peak.count)),
       .remedy = "Release each event with clReleaseEvent, or ask for none. In Python, keep no "
                 "reference to it.",
       .time = {first.time, peak.time},
       .weight = grew});
}

}  // namespace

const Query kLeakedEvents = {
    {"leaked-events", "The program holds ever more events",
     "The events that the program holds grew past 2,000, and went on growing to the end. Those of "
     "running commands, and those whose counters it read later, are not counted. The cost is "
     "memory, so no time is at stake.",
     "Release every event that an enqueue call returns, or pass NULL for it."},
    find_leaked_events};

}  // namespace clwitness
