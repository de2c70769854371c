#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <string>
#include <vector>

#include "layer/core/fields.h"

// What the ways of attaching (layer/opencl/entry) need from the recorder.
namespace clwitness::layer {

inline constexpr std::size_t kDispatchSlots = sizeof(cl_icd_dispatch) / sizeof(void*);

// Returns a table of hooks that forward to a copy of the first `slots` slots of `next`. A slot is
// null where nothing is hooked or where `next` has no function. The table lives for ever; it is
// null when no more tables can be made.
//
// Makes no OpenCL call and opens no file. A call that passes through two such tables is recorded
// once. The trace names the `other_layers` of the first table.
const cl_icd_dispatch* make_hook_table(const cl_icd_dispatch* next, std::size_t slots,
                                       Source source,
                                       const std::vector<std::string>& other_layers = {}) noexcept;

// For the ways in that stand before a whole OpenCL library, whose functions are in `real`: the same
// table with the hooks in their slots. Without any when the recorder cannot work.
cl_icd_dispatch with_hooks(cl_icd_dispatch real, Source source) noexcept;

// Closes the trace, for a loader that announces its shutdown. May be called more than once.
void finish_recording() noexcept;

}  // namespace clwitness::layer
