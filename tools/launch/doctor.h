#pragma once

#include <string>

#include "tools/base/terminal.h"

namespace clwitness {

// Describes the OpenCL library that `program` would use, its drivers and layers, what keeps others
// from showing up, and how to attach. `program` may be empty.
std::string doctor_text(const std::string& program, const Palette& paint);

}  // namespace clwitness
