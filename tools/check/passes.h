#pragma once

#include "tools/check/device_check.h"

namespace clwitness {

// Runs the rules on each device. That takes one pass over the table when the timing is sound, and
// three when blame has to be placed.
std::vector<DeviceResult> check_devices(const Table& table);

}  // namespace clwitness
