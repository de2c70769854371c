#pragma once

#include <string>

#include "tools/verdict/known_faults.h"

// The two ways to tell of known faults. What cannot be read is an InputError.
namespace clwitness::cli {

// "RULE[:TYPE[:COUNTER]]". An empty TYPE, or "*", stands for any.
KnownFault parse_known_fault(const std::string& text);

// The findings in a file that `--format json` wrote.
KnownFaults read_baseline(const std::string& file);

}  // namespace clwitness::cli
