#include <fmt/core.h>

#include <cctype>

#include "tools/base/text.h"
#include "tools/launch/advice.h"
#include "tools/launch/loader_lists.h"
#include "tools/os/program.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSystemVendors = "/etc/OpenCL/vendors";

bool text_holds(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

// The lib directory of the installation that a driver belongs to.
std::string own_library_directory(const std::string& library) {
  const std::size_t lib = library.rfind("/lib/");
  return lib != std::string::npos ? library.substr(0, lib + 4)
                                  : fs::path(library).parent_path().string();
}

Obstacle load_obstacle(const DriverEntry& driver, const std::string& error) {
  const bool is_file = driver.source.ends_with(".icd");
  if (std::isspace(static_cast<unsigned char>(driver.library.back())) != 0 && is_file) {
    return {"The name ends in white space, which loaders take for part of it.",
            "sed -i 's/[[:space:]]*$//' " + os::shell_word(driver.source)};
  }
  if (error.starts_with(driver.library + ": cannot open shared object file")) {
    return {"The library is missing. Install its driver again, or drop the entry.",
            is_file ? "rm " + os::shell_word(driver.source) : "unset " + driver.source};
  }
  const std::string directory = own_library_directory(driver.library);
  const std::string command =
      directory.empty() ? "" : "export LD_LIBRARY_PATH=" + os::shell_word(directory);
  if (text_holds(error, "libstdc++") && text_holds(error, "not found")) {
    return {fmt::format("It needs a newer libstdc++, so it vanishes from programs that have loaded "
                        "the system's: {}",
                        error),
            command};
  }
  return {"The library does not load: " + error, command};
}

void add_ignored_settings(const LoaderFacts& loader, std::vector<Obstacle>& found) {
  const auto filenames = os::list_in_variable("OCL_ICD_FILENAMES");
  if (!filenames.empty() && !loader.reads_filenames) {
    found.push_back({"This loader ignores OCL_ICD_FILENAMES. It takes one library another way.",
                     "export OCL_ICD_VENDORS=" + os::shell_word(filenames.front())});
  }
  if (!os::list_in_variable("OPENCL_LAYERS").empty() && !loader.reads_layers) {
    found.push_back({"This loader ignores OPENCL_LAYERS."});
  }
  const auto vendors = os::environment_value("OCL_ICD_VENDORS");
  std::error_code ignored;
  if (vendors && !loader.is_ocl_icd && !fs::is_directory(*vendors, ignored)) {
    found.push_back(
        {"This loader takes only a directory for OCL_ICD_VENDORS.", "unset OCL_ICD_VENDORS"});
  }
}

// Empty when the loader reads all of the directory's drivers.
std::string unread_drivers(const fs::path& directory, const std::vector<DriverEntry>& read) {
  std::vector<std::string> names;
  for (const DriverEntry& driver : drivers_in_directory(directory)) {
    if (std::ranges::count(read, driver.library, &DriverEntry::library) == 0) {
      names.push_back(fs::path(driver.source).filename().string());
    }
  }
  std::ranges::sort(names);
  return names.empty() ? "" : fmt::format("{} in {}", listed(names), directory.string());
}

Obstacle unread_system_drivers(const LoaderFacts& loader, const std::string& unread) {
  for (const char* variable : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    if (!os::environment_value(variable)) continue;
    return {fmt::format("{} hides {}.", variable, unread), fmt::format("unset {}", variable)};
  }
  if (const auto conda = loader.conda_environment()) {
    return {fmt::format("This loader belongs to the conda environment {}, which has its own vendor "
                        "directory, so it does not see {}.",
                        conda->string(), unread),
            fmt::format("ln -s {} {}", kSystemVendors,
                        os::shell_word(loader.default_vendors.string() + "/system"))};
  }
  return {fmt::format("This loader was built for another directory and does not see {}.", unread),
          fmt::format("export OCL_ICD_VENDORS={}/", kSystemVendors)};
}

// Container runtimes bring NVIDIA's library along, but not the file that names it.
void add_unlisted_nvidia(const std::vector<DriverEntry>& read, std::vector<Obstacle>& found) {
  const std::string library = "libnvidia-opencl.so.1";
  const auto names_it = [&](const DriverEntry& entry) {
    return text_holds(entry.library, library);
  };
  if (std::ranges::any_of(read, names_it) ||
      std::ranges::any_of(drivers_in_directory(kSystemVendors), names_it) ||
      !load_error(library).empty()) {
    return;
  }
  found.push_back(
      {fmt::format("NVIDIA's {} is installed, but no .icd file names it.", library),
       fmt::format("mkdir -p {1} && echo {0} > {1}/nvidia.icd", library, kSystemVendors)});
}

}  // namespace

Obstacle driver_obstacle(const DriverEntry& driver, const Survey& survey) {
  if (driver.library.empty()) {
    return {"The file is empty or cannot be read.", "ls -lL " + os::shell_word(driver.source)};
  }
  if (!survey.end.succeeded()) {
    return {fmt::format("A process that listed its devices {}.", survey.end.description())};
  }
  if (!survey.lines.empty()) {
    if (!survey.lines.front().starts_with("rusticl,"))
      return {"The driver found no device that it supports."};
    return {
        "rusticl shows only the Mesa drivers that it is told to, such as iris, radeonsi or, "
        "on the CPU, llvmpipe.",
        "export RUSTICL_ENABLE=llvmpipe"};
  }
  const std::string error = load_error(driver.library);
  if (!error.empty()) return load_obstacle(driver, error);
  return {
      "The library loads, but offers no platform: its hardware or kernel module is absent, or "
      "it is not an OpenCL driver."};
}

std::vector<Obstacle> environment_obstacles(const LoaderFacts& loader) {
  std::vector<Obstacle> found;
  add_ignored_settings(loader, found);
  const std::vector<DriverEntry> read = listed_drivers(loader);
  if (const std::string unread = unread_drivers(kSystemVendors, read); !unread.empty()) {
    found.push_back(unread_system_drivers(loader, unread));
  }
  if (const auto conda = os::environment_value("CONDA_PREFIX")) {
    const fs::path vendors = fs::path(*conda) / "etc/OpenCL/vendors";
    if (const std::string unread = unread_drivers(vendors, read); !unread.empty()) {
      found.push_back({fmt::format("The active conda environment has its own vendor directory, and "
                                   "this loader does not see {}.",
                                   unread),
                       "export OCL_ICD_VENDORS=" + os::shell_word(vendors.string() + "/")});
    }
  }
  add_unlisted_nvidia(read, found);
  return found;
}

}  // namespace clwitness
