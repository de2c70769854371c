#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/diff/diff.h"

namespace clwitness {

std::string diff_text(const RunDiff& diff, const Palette& paint);

std::string diff_json(const RunDiff& diff);

}  // namespace clwitness
