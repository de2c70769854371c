#pragma once

#include <optional>

#include "tools/live/plan.h"
#include "tools/verdict/verdict.h"

namespace clwitness::live {

// Medians over launches of the empty kernel on an idle device.
struct LaunchLatency {
  std::uint64_t launches = 0;
  Nanoseconds round_trip = 0;  // from the enqueue call until the wait returned, by the host
  std::optional<Nanoseconds> queued_to_start;  // by the counters, if they can be believed
};

// Reads the checked file again.
std::optional<LaunchLatency> launch_latency(const FileVerdict& file);

}  // namespace clwitness::live
