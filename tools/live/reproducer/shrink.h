#pragma once

#include <functional>
#include <optional>

#include "tools/live/plan/plan.h"
#include "tools/verdict/verdict.h"

namespace clwitness::live {

// The forms that one fault takes: which counters are wrong on which types of command.
using Variants = std::set<std::pair<CommandType, Counter>>;

inline constexpr CommandType kAnyType = 0;

// A run that showed the fault.
struct Sighting {
  Finding finding;
  std::uint64_t rounds = 1;
  Variants variants;
};

// Runs a plan on the live driver.
using Attempt = std::function<std::optional<Sighting>(const Plan&, const Repetition&)>;

enum class Need : std::uint8_t {
  kNothing,
  kWork,    // the fault is about durations, so that shorter work would make a poorer witness
  kSpread,  // the fault shows best between commands that lie well apart
};

struct ShrinkGoal {
  Need need = Need::kNothing;
  // After this, the best plan so far is taken.
  Nanoseconds time_limit = 0;
};

struct Shrunk {
  Plan plan;
  Sighting sighting;  // with as many rounds as any of the final runs made
  int shown = 0;      // in so many of the final runs
  int runs = 0;
};

// The smallest plan found that shows the fault when it is run round after round. `first` is the run
// of `plan`, lasting `duration`, that showed it. Where possible, the result shows all its variants.
Shrunk shrink(const Plan& plan, const Sighting& first, Nanoseconds duration, const ShrinkGoal& goal,
              const Attempt& trial);

}  // namespace clwitness::live
