#pragma once

#include <string>

namespace clwitness::layer {

// How the ICD loader that is calling finds its drivers. A loader cannot be asked while it starts,
// so this is read from the strings in its image.
struct Loader {
  const void* image = nullptr;
  bool is_ocl_icd = false;  // otherwise it descends from the Khronos loader, as CUDA's does
  bool reads_layers = false;
  bool reads_filenames = false;
  bool reads_pyopencl_home = false;
  bool reads_subdirectories = false;
  std::string default_vendors = "/etc/OpenCL/vendors";
  // Where its own run path has it look for a driver first, as in wheels and conda. May be empty.
  std::string origin;
};

// The loader whose code holds `address`.
Loader loader_at(const void* address);

// This library's path, as it was loaded.
std::string own_path();

// Whether dlopen would give this very library for `name`.
bool names_this_library(const std::string& name);

}  // namespace clwitness::layer
