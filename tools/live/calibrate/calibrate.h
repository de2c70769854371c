#pragma once

#include <filesystem>
#include <span>

#include "tools/verdict/verdict.h"

namespace clwitness::live {

// Whether a calibration could add anything: not when all is wrong, or confirmed to within 2%.
bool needs_calibration(const RunVerdict& run);

// Why calibrating now could disturb a job; empty if it cannot. That is when this process is one
// rank of several, or some process but `caller` still writes a trace beside one of `traces`.
std::string running_job(std::span<const std::filesystem::path> traces, int caller = 0);

struct CalibrationOutcome {
  std::vector<std::string> calibrated;  // the devices' names
  std::vector<std::string> obstacles;   // sentences, which may hold a driver's text
};

// Tests each device that `run` used, and stores the trials beside each of its traces.
CalibrationOutcome calibrate(std::span<const std::filesystem::path> traces, const RunVerdict& run);

}  // namespace clwitness::live
