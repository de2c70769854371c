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

// The profile for one `run --repair`, in a file that lasts as long as this object.
class RunProfile {
 public:
  // Probes the devices that are not in the cache, or with `reprobe` all. When none of them can be
  // repaired, that is an InputError.
  RunProfile(bool reprobe, const Notify& notify);
  RunProfile(const RunProfile&) = delete;
  RunProfile& operator=(const RunProfile&) = delete;
  ~RunProfile();

  std::filesystem::path file() const { return directory_ / "profile"; }

 private:
  std::filesystem::path directory_;
};

}  // namespace clwitness::repair
