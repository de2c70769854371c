#pragma once

#include <string>

#include "tools/base/terminal.h"

namespace clwitness {

// Describes the loader that `program` is linked to, or the default one if it is empty or has none,
// that loader's drivers, what keeps others from showing up, and how to attach.
std::string doctor_text(const std::string& program, const Palette& paint);

}  // namespace clwitness
