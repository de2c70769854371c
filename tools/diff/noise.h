#pragma once

#include <cstddef>
#include <cstdint>

#include "tools/base/distribution.h"

namespace clwitness {

// The durations of one kernel on one side of a comparison.
struct DurationSample {
  const Distribution& durations;
  // The median in each process that ran the kernel.
  const Distribution& process_medians;
};

struct NoiseLimits {
  // The longer median must exceed the shorter by this fraction of it, and by `floor_ns`.
  double threshold = 0;
  std::int64_t floor_ns = 0;
  // How many kernels are being compared. They share one small chance of a false alarm.
  std::size_t comparisons = 1;
};

enum class Shift : std::uint8_t { kNone, kSlower, kFaster, kTooFew };

// Whether `after` differs from `before` by more than the noise.
//
// Durations are skewed, and those of one run are not independent, so a test of means or of ranks
// would call nearly any two long runs different. This asks instead that the bulk of the two lie
// apart, which does not get easier with more launches, and then that chance cannot explain it.
Shift shift_between(const DurationSample& before, const DurationSample& after,
                    const NoiseLimits& limits);

}  // namespace clwitness
