#include "tools/launch/driver_list.h"

#include <algorithm>
#include <fstream>

#include "tools/launch/environment.h"
#include "tools/launch/search_path.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

DriverEntry read_icd_file(const fs::path& file) {
  DriverEntry entry{.source = file.lexically_normal()};
  std::error_code ignored;
  if (fs::is_regular_file(file, ignored)) std::getline(std::ifstream(file), entry.library);
  return entry;
}

}  // namespace

std::vector<DriverEntry> drivers_in_directory(const fs::path& directory, bool descend) {
  std::vector<DriverEntry> entries;
  std::error_code error;
  for (const fs::path& file : fs::directory_iterator(directory, error)) {
    if (file.extension() == ".icd") {
      entries.push_back(read_icd_file(file));
    } else if (descend) {
      std::ranges::move(drivers_in_directory(file, descend), std::back_inserter(entries));
    }
  }
  std::ranges::sort(entries, {}, &DriverEntry::source);
  return entries;
}

std::string vendor_setting(const IcdLoader& loader) {
  const auto setting = environment_value("OCL_ICD_VENDORS");
  if (!loader.is_ocl_icd) return setting.value_or(loader.default_vendors);

  const std::string moved = environment_value("OPENCL_VENDOR_PATH").value_or("");
  const fs::path directory = moved.empty() ? loader.default_vendors : fs::path(moved);
  if (!setting || setting->empty()) return directory;
  std::error_code ignored;
  const bool names_file_there = setting->ends_with(".icd") &&
                                setting->find('/') == std::string::npos &&
                                fs::exists(directory / *setting, ignored);
  return names_file_there ? (directory / *setting).string() : *setting;
}

std::vector<DriverEntry> listed_drivers(const IcdLoader& loader) {
  std::vector<DriverEntry> entries;
  if (loader.reads_filenames) {
    for (const std::string& library : list_in_variable("OCL_ICD_FILENAMES")) {
      entries.push_back({"OCL_ICD_FILENAMES", library});
    }
  }
  const std::string setting = vendor_setting(loader);
  std::error_code ignored;
  if (!loader.is_ocl_icd || setting.ends_with('/') || fs::is_directory(setting, ignored)) {
    const bool descend = loader.conda_environment().has_value();
    std::ranges::move(drivers_in_directory(setting, descend), std::back_inserter(entries));
  } else if (!setting.ends_with(".icd")) {
    entries.push_back({"OCL_ICD_VENDORS", setting});
  } else if (fs::exists(setting, ignored)) {
    entries.push_back(read_icd_file(setting));
  }
  return entries;
}

}  // namespace clwitness
