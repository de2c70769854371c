#pragma once

#include <filesystem>

#include "tools/live/plan/plan.h"

namespace clwitness::live {

// What the program behind a trace did on one of its devices. Of a trace that is too long
// for `time_limit` or for memory, it takes the excerpt around the gravest finding, or the start.
Plan plan_from_trace(const std::filesystem::path& file, std::size_t device, Nanoseconds time_limit,
                     Deviations& deviations);

}  // namespace clwitness::live
