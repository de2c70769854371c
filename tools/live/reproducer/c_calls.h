#pragma once

#include <string>

#include "tools/live/driver/live_device.h"
#include "tools/live/driver/synthetic_kernels.h"

namespace clwitness::live {

// A plan's OpenCL calls as statements of a reproducer's main().
struct CCalls {
  std::string setup;  // queues, kernels and memory
  std::string round;  // fills in c[0] onwards
};

CCalls c_calls(const Plan& plan, const LiveDevice& device, const Speed& speed);

}  // namespace clwitness::live
