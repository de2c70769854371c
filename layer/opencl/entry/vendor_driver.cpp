#include "layer/opencl/entry/vendor_driver.h"

#include <dlfcn.h>

#include "layer/core/log.h"

namespace clwitness::layer {
namespace {

template <typename Function>
Function driver_function(void* library, FunctionLookup lookup, const char* name) {
  void* function = lookup(name);
  return reinterpret_cast<Function>(function != nullptr ? function : dlsym(library, name));
}

void* open_driver_library(const Loader& loader, const std::string& name) {
  const int binding = loader.is_ocl_icd ? RTLD_LAZY : RTLD_NOW;
  if (!loader.origin.empty() && name.find('/') == std::string::npos) {
    if (void* library = dlopen((loader.origin + name).c_str(), binding)) return library;
  }
  return dlopen(name.c_str(), binding);
}

std::vector<VendorPlatform> platforms_of_library(void* library) {
  const auto lookup =
      reinterpret_cast<FunctionLookup>(dlsym(library, "clGetExtensionFunctionAddress"));
  // Two copies of this library would ask each other for ever.
  const bool is_clwitness = dlsym(library, "clGetLayerInfo") != nullptr;
  if (lookup == nullptr || is_clwitness) return {};
  const auto list =
      driver_function<clIcdGetPlatformIDsKHR_fn>(library, lookup, "clIcdGetPlatformIDsKHR");
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> ids(count);
  if (list(count, ids.data(), nullptr) != CL_SUCCESS) return {};

  std::vector<VendorPlatform> platforms;
  for (cl_platform_id id : ids) {
    const VendorPlatform platform{id, library, lookup};
    if (id != nullptr && platform.table() != nullptr) platforms.push_back(platform);
  }
  return platforms;
}

}  // namespace

std::string VendorPlatform::info(cl_platform_info name) const {
  auto query = driver_function<decltype(&clGetPlatformInfo)>(library, lookup, "clGetPlatformInfo");
  if (query == nullptr) query = table()->clGetPlatformInfo;
  std::size_t size = 0;
  if (query == nullptr || query(id, name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (query(id, name, size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

std::vector<VendorPlatform> open_platforms(const Loader& loader, const Libraries& libraries) {
  std::vector<VendorPlatform> platforms;
  for (const std::string& name : libraries) {
    void* library = open_driver_library(loader, name);
    if (library == nullptr) {
      log_debug("no driver from {}: {}", name, dlerror());
      continue;
    }
    const std::vector<VendorPlatform> found = platforms_of_library(library);
    platforms.insert(platforms.end(), found.begin(), found.end());
    if (found.empty() && !loader.is_ocl_icd) dlclose(library);
  }
  return platforms;
}

}  // namespace clwitness::layer
