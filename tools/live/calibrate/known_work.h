#pragma once

#include "tools/live/driver/live_device.h"

namespace clwitness::live {

// How long the trials may take on one device, once the driver has compiled their kernels.
inline constexpr Nanoseconds kCalibrationTime = 1600 * kMillisecond;

// Times kernels, and those of `transfers` that it can make. It adds to `file` as it goes, a
// v1::Trials, so that a crash or a hang loses only the rest. It ends the process once
// kCalibrationTime is up. Calls OpenCL.
bool time_known_work(const LiveDevice& device, const std::vector<CommandType>& transfers,
                     bool out_of_order, const std::string& file);

// Whether time_known_work can make it.
bool is_known_transfer(CommandType type);

}  // namespace clwitness::live
