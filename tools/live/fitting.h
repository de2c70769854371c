#pragma once

#include "tools/live/deviations.h"
#include "tools/live/live_device.h"
#include "tools/live/synthetic_kernels.h"

namespace clwitness::live {

// The plan as far as this device can run it, made runnable.
Plan fitted(Plan plan, const LiveDevice& device, const Speed& speed, Deviations& deviations);

}  // namespace clwitness::live
