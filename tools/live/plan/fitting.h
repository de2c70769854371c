#pragma once

#include "tools/live/driver/live_device.h"
#include "tools/live/driver/synthetic_kernels.h"
#include "tools/live/plan/deviations.h"

namespace clwitness::live {

// The plan as far as this device can run it, made runnable.
Plan fitted(Plan plan, const LiveDevice& device, const Speed& speed, Deviations& deviations);

}  // namespace clwitness::live
