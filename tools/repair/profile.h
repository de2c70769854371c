#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "tools/live/experiment.h"
#include "tools/os/environment.h"

// Repair profiles: writing them, keeping them for each device, and handing one to a run.
namespace clwitness::repair {

// Takes a message for the user, which may hold a driver's text.
using Notify = std::function<void(const std::string&)>;

// The profile of the probed devices, for CLWITNESS_REPAIR.
void write_profile(std::span<const live::Experiment> probes, const std::filesystem::path& file,
                   const Notify& notify);

// Writes the profile of this machine's devices into `directory`, and returns the file. Probes the
// devices that are not in the cache, or with `reprobe` all. When none of them can be repaired, that
// is an InputError.
std::filesystem::path prepare_profile(const std::filesystem::path& directory, bool reprobe,
                                      const Notify& notify);

}  // namespace clwitness::repair
