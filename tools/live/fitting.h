#pragma once

#include "tools/live/departures.h"
#include "tools/live/live_device.h"
#include "tools/live/stand_ins.h"

namespace clwitness::live {

// The plan as far as this device can run it, repaired.
Plan fitted(Plan plan, const LiveDevice& device, const Speed& speed, Departures& departures);

}  // namespace clwitness::live
