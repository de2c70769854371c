#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tools/clock/stamp.h"

namespace clwitness {

// A lasting change in the offset between the device's clock and the host's.
struct Jump {
  CommandId command = 0;  // the first on the new offset
  HostTime from = 0;      // it happened between these two
  HostTime to = 0;
  std::int64_t size = 0;  // by how much the device's clock gained
  bool idle = false;      // time that went missing while the device had no work
};

struct JumpSummary {
  std::uint64_t count = 0;
  std::int64_t total_size = 0;
  Conflict largest;

  void add(const JumpSummary& more);
};

// What the offset between a device's clock and the host's did over a run.
struct OffsetHistory {
  // A reading that most of the first commands agree with.
  std::optional<Stamp> seed;
  std::vector<Jump> jumps;  // in order of command
  JumpSummary steps;
  JumpSummary idle_losses;
  // Wrong readings that only later commands expose, each with the reading that does.
  std::map<CommandId, Stamp> exposed_later;

  // Shows that QUEUED is at times stamped after the call has returned, which then bounds nothing.
  std::optional<Conflict> late_queued;
  Conflict largest_conflict;  // of any command with those before it
  std::uint64_t commands = 0;
  std::uint64_t outliers = 0;  // commands that contradicted the history, and did not change it

  // A jump that may lie between two host times; an unknown one is the start or end of the run.
  const Jump* jump_between(HostTime from, HostTime to) const;
};

// By how much the device's clock gained on the host's from the earlier reading to the later.
struct JumpSize {
  std::int64_t estimate = 0;
  std::int64_t error = 0;
};

class ClockModel;
JumpSize jump_size(const Conflict& conflict, const ClockModel& clock);

// "2^32" or "2^36 ticks" when that is the size of the jump, either way; otherwise empty.
std::string wrap_name(const JumpSize& size, const ClockModel& clock);

}  // namespace clwitness
