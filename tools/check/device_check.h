#pragma once

#include "tools/findings/device_verdict.h"
#include "tools/table/table.h"

namespace clwitness {

// Runs the rules on one device, and appends what they find. That takes one pass over the table when
// the timing is sound, and three when blame has to be placed.
DeviceVerdict check_device(const Table& table, std::size_t device, std::vector<Finding>& findings);

}  // namespace clwitness
