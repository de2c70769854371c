#pragma once

#include <vector>

#include "tools/rules/device_case.h"

namespace clwitness {

// Looks in a sample of a device's commands for one cause behind many conflicts: a wrong rate or two
// clocks. Adds what it finds to `lessons`.
void find_common_causes(std::vector<CommandTimes> sample, const ClockModel& clock,
                        std::uint64_t resolution, Hindsight& lessons);

}  // namespace clwitness
