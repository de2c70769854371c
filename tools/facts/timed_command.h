#pragma once

#include "tools/clock/track.h"
#include "tools/facts/device_facts.h"
#include "tools/facts/prerequisites.h"

namespace clwitness {

// One clock domain, at some point of a pass over the trace.
struct RunningClock {
  std::size_t index;
  const ClockDomain& domain;
  ClockModel model;  // corrected for a proven wrong unit
  // Of the readings believed so far.
  Track track;
  std::optional<Stamp> latest;
  std::size_t next_jump = 0;

  bool jumped(HostTime from, HostTime to) const {
    return !domain.history.jumps.empty() && domain.history.jump_between(from, to) != nullptr;
  }
};

// A command, with the facts that bear on it.
struct TimedCommand {
  const Command& command;
  const RunningClock& clock;
  // `usable` leaves out what is fixed, stale or shared by a batch. It shrinks further as rules
  // blame counters, so that one cause gives one finding.
  CommandTimes times;
  CounterMask given = 0;  // the counters that the driver gave
  CounterMask fixed = 0;  // of those, the ones that are blank or constant
  CounterMask stale = 0;  // and the ones that an earlier command had, which was already over
  CounterMask split = 0;  // see TypeClocks
  const CommandTimes* repeats = nullptr;  // the first command with its START and END
  const Prerequisite* prerequisite = nullptr;

  const Shape& shape() const { return *command.shape; }
  bool usable(Counter counter) const { return has(times.usable, counter); }
  bool is_sync() const { return shape().command_class == CommandClass::kSync; }
};

// Why `original` was over before a command with its START and END was enqueued, if it was.
std::optional<Conflict> stale_conflict(const TimedCommand& timed, const CommandTimes& original);

}  // namespace clwitness
