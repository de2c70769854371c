#include "layer/opencl/entry/library_lists.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "layer/opencl/entry/text_file.h"

namespace clwitness::layer {
namespace {

// A cut leaves the rest of the list behind a NUL in the initial environment, as pieces that lack
// the "=" of a variable.
Libraries entries_cut_from(const char* variable, const std::string& first_entry) {
  const auto pieces = split_at(read_text_file("/proc/self/environ"), '\0');
  auto rest = std::ranges::find(pieces, std::string(variable) + "=" + first_entry);
  if (rest == pieces.end()) return {};
  Libraries entries;
  while (++rest != pieces.end() && rest->find('=') == std::string::npos) {
    // The loader cuts as it goes, so the last piece may still be a list.
    std::ranges::move(split_at(*rest, ':'), std::back_inserter(entries));
  }
  return entries;
}

bool is_directory_path(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

void add_icd_file(const std::string& path, Libraries& libraries) {
  const std::string text = read_text_file(path);
  std::string name = text.substr(0, text.find('\n'));
  if (!name.empty()) libraries.push_back(std::move(name));
}

void add_icd_directory(const Loader& loader, const std::string& path, Libraries& libraries) {
  const auto close_directory = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close_directory)> directory(opendir(path.c_str()));
  if (!directory) return;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    const std::string child = path + "/" + entry->d_name;
    if (name.ends_with(".icd")) {
      add_icd_file(child, libraries);
    } else if (loader.reads_subdirectories && name != "." && name != "..") {
      add_icd_directory(loader, child, libraries);
    }
  }
}

// Unlike the others, ocl-icd also takes an .icd file or a library for a setting.
Libraries ocl_icd_libraries(const Loader& loader, const std::string& setting) {
  const char* moved = secure_getenv("OPENCL_VENDOR_PATH");
  const std::string vendors = moved != nullptr && *moved != '\0' ? moved : loader.default_vendors;
  Libraries libraries;
  if (setting.empty() || is_directory_path(setting)) {
    add_icd_directory(loader, setting.empty() ? vendors : setting, libraries);
  } else if (setting.ends_with(".icd")) {
    if (setting.find('/') == std::string::npos) add_icd_file(vendors + "/" + setting, libraries);
    if (libraries.empty()) add_icd_file(setting, libraries);
  } else {
    libraries.push_back(setting);
  }
  return libraries;
}

}  // namespace

Libraries libraries_in_variable(const char* variable) {
  const char* value = secure_getenv(variable);
  if (value == nullptr) return {};
  Libraries libraries = split_at(value, ':');
  const Libraries rest = entries_cut_from(variable, value);
  libraries.insert(libraries.end(), rest.begin(), rest.end());
  return libraries;
}

void restore_cut_variable(const char* variable) {
  const char* value = secure_getenv(variable);
  if (value == nullptr || !names_this_library(value)) return;
  const Libraries rest = entries_cut_from(variable, value);
  // Replacing a value moves one pointer and frees nothing, so other threads may read meanwhile.
  if (!rest.empty()) setenv(variable, (value + (":" + rest.front())).c_str(), 1);
}

Libraries vendor_libraries(const Loader& loader, const char* setting) {
  if (loader.is_ocl_icd) return ocl_icd_libraries(loader, setting != nullptr ? setting : "");
  Libraries libraries;
  add_icd_directory(loader, setting != nullptr ? setting : loader.default_vendors, libraries);
  return libraries;
}

Libraries wheel_libraries(const Loader& loader) {
  const char* home = secure_getenv("PYOPENCL_HOME");
  Libraries libraries;
  if (loader.reads_pyopencl_home && home != nullptr) {
    add_icd_directory(loader, std::string(home) + "/.libs", libraries);
  }
  return libraries;
}

}  // namespace clwitness::layer
