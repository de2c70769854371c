#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "tools/verdict/verdict.h"

namespace clwitness::cli {

// The verdict on the traces of a program that has just ended, calibrated if that can add to it and
// disturbs nobody. What stands in the way becomes a note. `judge` checks the traces as they are.
RunVerdict calibrated_verdict(const std::vector<std::filesystem::path>& traces,
                              const std::function<RunVerdict()>& judge);

}  // namespace clwitness::cli
