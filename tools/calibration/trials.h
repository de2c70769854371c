#pragma once

#include <filesystem>

#include "clwitness/v1/calibration.pb.h"
#include "tools/model/trace_info.h"

namespace clwitness {

// Where a trace's calibration lies, if it has one.
std::filesystem::path calibration_file(std::filesystem::path trace);

// Empty when there is no such file, and absent when it is damaged.
std::optional<v1::Trials> read_trials(const std::filesystem::path& file);
void write_trials(const std::filesystem::path& file, const v1::Trials& trials);

bool is_same_driver(const v1::DeviceTrials& trials, const Device& device);

}  // namespace clwitness
