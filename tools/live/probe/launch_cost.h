#pragma once

#include <string>

#include "tools/live/driver/live_device.h"

namespace clwitness::live {

// The part of END - START during which a kernel, by its own clock, runs no instruction. Medians
// over short kernels, each launched on an idle device.
struct LaunchCost {
  std::string clock;  // that the kernel read; empty when nothing was measured
  std::uint64_t launches = 0;
  Nanoseconds duration = 0;  // END - START
  Nanoseconds cost = 0;
  // The kernel's clock and the counters share a timebase, so the cost can be split.
  bool split = false;
  Nanoseconds before_first_instruction = 0;
  Nanoseconds after_last_instruction = 0;
};

bool has_kernel_clock(const LiveDevice& device);

// Calls OpenCL.
LaunchCost measure_launch_cost(const LiveDevice& device);

}  // namespace clwitness::live
