#pragma once

#include "tools/live/plan/plan.h"

namespace clwitness::live {

// The probe's workload for a device that can do everything. It lasts about three seconds.
Plan probe_plan();

}  // namespace clwitness::live
