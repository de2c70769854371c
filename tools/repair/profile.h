#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "clwitness/v1/repair.pb.h"
#include "tools/live/experiment.h"

// Repair profiles: choosing one, writing it, and handing it to a run.
namespace clwitness::repair {

// The least that gives a program right counters on the probed device, or why nothing can.
v1::DeviceRepair choose_repair(const live::Experiment& probe);

// A sentence or two for the user, led by the device's name. Not yet fit for a terminal.
std::string describe(const v1::DeviceRepair& repair);

// Takes a message for the user, which may hold a driver's text.
using Notify = std::function<void(const std::string&)>;

// The profile of the probed devices, for CLWITNESS_REPAIR.
void write_profile(std::span<const live::Experiment> probes, const std::filesystem::path& file,
                   const Notify& notify);

// Probes this machine's devices, writes their profile into `directory`, and returns the file. When
// none of them can be repaired, that is an InputError.
std::filesystem::path prepare_profile(const std::filesystem::path& directory, const Notify& notify);

}  // namespace clwitness::repair
