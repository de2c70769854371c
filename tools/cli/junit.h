#pragma once

#include <string>

#include "tools/cli/verdict_options.h"

namespace clwitness::cli {

// A suite for each device, with a case for each rule. A case fails when it gives exit status 1.
std::string junit_text(const RunVerdict& run, const VerdictOptions& options);

}  // namespace clwitness::cli
