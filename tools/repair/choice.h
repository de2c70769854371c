#pragma once

#include <string>

#include "clwitness/v1/repair.pb.h"
#include "tools/live/experiment.h"

namespace clwitness::repair {

// The least that gives a program right counters on the probed device, or why nothing can.
v1::DeviceRepair choose_repair(const live::Experiment& probe);

// A sentence or two for the user, led by the device's name. Not yet fit for a terminal.
std::string describe(const v1::DeviceRepair& repair);

}  // namespace clwitness::repair
