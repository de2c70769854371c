#pragma once

#include <map>
#include <vector>

#include "tools/findings/finding.h"

namespace clwitness {

// What one rule has found: commands, grouped by what is wrong with them.
class Evidence {
 public:
  struct Symptom {
    std::optional<CommandType> type;  // absent when it is about no command
    CounterMask counters = 0;
    Effect effect = Effect::kWrong;
    // The effect is a shift only because nothing says otherwise.
    bool assumed = false;
    // The type of what was waited for, whose END the evidence takes on trust.
    std::optional<CommandType> awaited;
    // The rule that had blamed these commands before, by its place in the precedence table.
    std::optional<std::size_t> blamed_before;

    auto operator<=>(const Symptom&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  struct Group {
    std::uint64_t count = 0;
    CommandSet commands;
    // How often an assumed shift left a queue with more work than time.
    std::uint64_t overfull = 0;
    std::optional<Contradiction> contradiction;
    std::int64_t strength = -1;

    // Takes make()'s contradiction if it is the first, or far stronger than the one held.
    template <typename Make>
    void offer(std::int64_t new_strength, Make make) {
      if (contradiction && new_strength / 2 <= strength) return;
      strength = new_strength;
      contradiction = make();
    }
  };

  bool empty() const { return groups.empty(); }

  Group& add(CommandId id, const CommandKind& kind, Symptom symptom) {
    symptom.type = kind.type;
    Group& group = groups[symptom];
    ++group.count;
    group.commands.add(id);
    return group;
  }

  std::map<Symptom, Group> groups;
};

}  // namespace clwitness
