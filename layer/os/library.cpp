#include "layer/os/library.h"

namespace clwitness::layer::os {

std::string own_library_path() { return library_path(reinterpret_cast<void*>(&own_library_path)); }

bool names_own_library(const std::string& name) {
  const Library library = name.empty() ? nullptr : find_loaded_library(name);
  return library != nullptr && library == find_loaded_library(own_library_path());
}

std::string_view file_name(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string loaded_library(std::string_view prefix) {
  const auto stem = [](std::string_view name) {
    return name.substr(name.starts_with("lib") ? 3 : 0);
  };
  for (const std::string& path : loaded_libraries()) {
    if (stem(file_name(path)).starts_with(stem(prefix))) return std::string(file_name(path));
  }
  return "";
}

}  // namespace clwitness::layer::os
