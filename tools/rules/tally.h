#pragma once

#include <map>
#include <vector>

#include "tools/clock/stamp.h"
#include "tools/verdict/finding.h"

namespace clwitness {

// The commands that one finding covers, and its best witness.
struct Tally {
  std::uint64_t count = 0;
  // How many readings are wrong, by command type and counter.
  std::map<CommandType, std::array<std::uint64_t, kCounterCount>> wrong;
  std::vector<CommandId> commands;  // the first kListedCommands
  Witness witness;
  std::int64_t strength = -1;

  void add(CommandId id, const Label& label, CounterMask counters);
  void add(const Stamp& stamp) { add(stamp.command, *stamp.label, bit(stamp.counter)); }
  void merge(const Tally& other);

  // Takes make()'s witness if it is the first, or far stronger than the one held.
  template <typename Make>
  void offer(std::int64_t new_strength, Make make) {
    if (strength >= 0 && new_strength / 2 <= strength) return;
    strength = std::max<std::int64_t>(new_strength, 0);
    witness = make();
  }

  CounterMask counters() const;
  // "3 commands (BARRIER and MARKER)".
  std::string commands_text() const;
  // "START and END", or "every counter".
  std::string counters_text() const;
  // Whether only markers, barriers and the like are covered.
  bool only_sync_commands() const;
};

}  // namespace clwitness
