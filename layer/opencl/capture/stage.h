#pragma once

#include "layer/opencl/state/driver.h"

// The stage behind CLWITNESS_CAPTURE and CLWITNESS_KEEP_SOURCE. It needs calls that the recorder
// leaves alone, such as clSetKernelArg, so it has slots of its own in the table.
namespace clwitness::layer::capture {

// Puts the stage in front of the `hooks` of table number `table`, if either option is on.
void add_stage(std::size_t table, const Driver& driver, cl_icd_dispatch& hooks);

}  // namespace clwitness::layer::capture
