#pragma once

#include <CL/cl_icd.h>

#include "layer/core/fields.h"

namespace clwitness::layer {

// For the ways in that stand before a whole OpenCL library, whose functions are in `real`: the same
// table with the hooks in their slots. Without any when the recorder cannot work.
cl_icd_dispatch with_hooks(const cl_icd_dispatch& real, Source source) noexcept;

}  // namespace clwitness::layer
