#pragma once

#include "layer/core/settings.h"

namespace clwitness::layer {

// PROGRAM.HOST[.rankN].PID[.RUN]: this process's trace, without its directory and its suffix.
std::string trace_stem(const Settings& settings);

}  // namespace clwitness::layer
