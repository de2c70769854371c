#pragma once

#include "layer/opencl/state/devices.h"

namespace clwitness::layer {

// Asks the driver about a kernel that it has just accepted on `queue`, unless the trace has the
// answers already.
void record_kernel_facts(ThreadState& thread, const Driver& driver, cl_kernel kernel,
                         const KernelName& name, cl_command_queue queue, const Device& device,
                         const Shape& launch);

}  // namespace clwitness::layer
