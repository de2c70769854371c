#pragma once

#include "tools/live/live_device.h"
#include "tools/live/synthetic_kernels.h"

namespace clwitness::live {

// Times the synthetic kernels on the host's clock, since the device's is under suspicion. Calls
// OpenCL.
Speed measure_speed(const LiveDevice& device);

}  // namespace clwitness::live
