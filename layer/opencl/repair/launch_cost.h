#pragma once

#include "layer/opencl/repair/staged_device.h"

namespace clwitness::layer::repair {

// The cost of launching a kernel, or any other command. It is measured the first time, with an
// empty kernel or a marker on a queue of the stage's own, in the context of the program's `queue`.
// The marker also shows whether the device's flush blocks.
LaunchCost launch_cost(StagedDevice& device, cl_command_queue queue, bool of_kernel);

}  // namespace clwitness::layer::repair
