#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/launch/icd_loader.h"

namespace clwitness {

// A driver's library as it is named to a loader.
struct DriverEntry {
  std::string source;  // an .icd file or a variable
  std::string library;
};

// The .icd files of a directory, in name order.
std::vector<DriverEntry> drivers_in_directory(const std::filesystem::path& directory,
                                              bool descend = false);

// Where the loader looks in this process's environment: a directory, an .icd file or a library.
std::string vendor_setting(const IcdLoader& loader);

// Everything that the loader would open in this process's environment.
std::vector<DriverEntry> listed_drivers(const IcdLoader& loader);

}  // namespace clwitness
