#pragma once

#include "tools/findings/rule_page.h"
#include "tools/timing/timings.h"

namespace clwitness {

extern const RulePage kDurationCollapsed;

// Durations that are too short stay inside their windows, so this rule runs after the others, on
// the durations that they leave. At most one finding for each device.
std::vector<Finding> find_collapsed_durations(const Timings& timings);

}  // namespace clwitness
