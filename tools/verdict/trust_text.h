#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// For each command type and counter, the largest error that it can have, or that it is wrong.
// Empty for an empty table.
std::string trust_table(const TrustTable& trust, const Palette& paint);

}  // namespace clwitness
