#pragma once

#include <span>
#include <vector>

#include "tools/durations/idle_samples.h"

namespace clwitness::durations {

// Kernels whose durations leave time unexplained that neither launch cost nor load would.
struct Shortfall {
  // Earlier signs are plainer.
  enum class Sign : std::uint8_t {
    kZero,          // they take no time on a clock that could tell
    kConstant,      // they take the same time to the nanosecond, while all else varies
    kProportional,  // the idle time is a steady multiple of the duration
    kOwnDelay,      // long idle time follows this kernel, and not the others
    kAlone,         // run alone, they take far longer, launch cost aside
    kFewRuns,       // a few runs are far shorter than the rest, in as much of the host's time
  };

  Sign sign = Sign::kZero;
  const SeriesSamples* samples = nullptr;
  IdleSample example;
  std::vector<CommandId> only;  // empty when the whole series is meant
};

// At most one for each series. All series must be of one device, whose clock has that tick.
std::vector<Shortfall> find_shortfalls(std::span<const SeriesSamples* const> series,
                                       std::int64_t tick);

}  // namespace clwitness::durations
