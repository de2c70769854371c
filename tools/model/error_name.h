#pragma once

#include <cstdint>
#include <string>

#include "tools/model/command.h"

namespace clwitness {

// "CL_INVALID_WORK_GROUP_SIZE"; "error -9999" for a code that core OpenCL does not define.
std::string error_name(std::int32_t code);

// Of the enqueue call, or else of the execution. Empty when neither failed.
std::string error_name(const Command& command);

}  // namespace clwitness
