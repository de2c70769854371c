#pragma once

#include <optional>
#include <span>

#include "tools/clock/clock_model.h"

namespace clwitness {

// The early counters of a command are on another clock than START and END.
struct SplitClock {
  CounterMask early_counters = 0;
  Conflict witness;
};

// Whether nearly every command has a gap at the same place, and there alone, that is far longer
// than its whole host window.
std::optional<SplitClock> find_split_clock(std::span<const CommandTimes> commands,
                                           const ClockModel& clock);

}  // namespace clwitness
