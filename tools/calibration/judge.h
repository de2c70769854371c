#pragma once

#include <filesystem>

#include "tools/timing/timings.h"

namespace clwitness {

// Gives each device the calibration that lies beside the trace, and returns what that shows to be
// wrong with the durations which `timings` still believes. Absent if there is none.
std::optional<std::vector<Finding>> judge_calibration(const std::filesystem::path& trace,
                                                      const Timings& timings,
                                                      std::span<DeviceVerdict> devices);

}  // namespace clwitness
