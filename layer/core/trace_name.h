#pragma once

#include "layer/core/settings.h"

namespace clwitness::layer {

// Safe in a shell and on any file system, and neither hidden nor like an option.
std::string name_part(std::string text);

// PROGRAM.HOST[.rankN].PID[.RUN]: this process's trace, without its directory and its suffix.
std::string trace_stem(const Settings& settings);

}  // namespace clwitness::layer
