#pragma once

#include <span>
#include <vector>

#include "tools/rules/rule.h"

namespace clwitness {

// When a rule's finding accounts for evidence that a later rule gathered.
struct Explanation {
  enum class When : std::uint8_t {
    kAlways,
    kSameCommands,   // it has blamed those very commands
    kSameCounters,   // it blames the same counter on that command type, or on many types
    kSameShift,      // as kSameCounters, and the later evidence is a shift
    kNoDuration,     // the later evidence leaves durations alone
    kHeldByTheHost,  // the command waited for a user event
  };

  const RuleEntry* later;
  When when;
};

struct Precedence {
  const RuleEntry* rule;
  std::vector<Explanation> explains = {};
};

// The rules that judge counters, causes first. A counter that one blames is hidden from the rest.
std::span<const Precedence> precedence_table();

}  // namespace clwitness
