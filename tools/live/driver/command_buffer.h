#pragma once

#include "tools/live/driver/operations.h"

namespace clwitness::live {

inline constexpr CommandType kCommandBuffer = 0x12A8;

// Records one launch of the kernel in a new command buffer, and enqueues that. A buffer of its own
// spares each command the rules on reuse, which differ between versions of the extension.
cl_int enqueue_command_buffer(const Operands& operands);

}  // namespace clwitness::live
