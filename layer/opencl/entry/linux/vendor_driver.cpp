#include "layer/opencl/entry/linux/vendor_driver.h"

#include "layer/core/log.h"

namespace clwitness::layer {
namespace {

template <typename Function>
Function driver_function(os::Library library, FunctionLookup lookup, const char* name) {
  void* function = lookup(name);
  return reinterpret_cast<Function>(function != nullptr ? function
                                                        : os::find_symbol(library, name));
}

os::Library open_driver_library(const Loader& loader, const std::string& name) {
  const auto binding = loader.is_ocl_icd ? os::Binding::kLazy : os::Binding::kNow;
  if (!loader.origin.empty() && name.find('/') == std::string::npos) {
    if (os::Library library = os::open_library(loader.origin + name, binding)) return library;
  }
  return os::open_library(name, binding);
}

std::vector<VendorPlatform> platforms_of_library(os::Library library) {
  const auto lookup =
      reinterpret_cast<FunctionLookup>(os::find_symbol(library, "clGetExtensionFunctionAddress"));
  // Two copies of this library would ask each other for ever.
  const bool is_clwitness = os::find_symbol(library, "clGetLayerInfo") != nullptr;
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
    os::Library library = open_driver_library(loader, name);
    if (library == nullptr) {
      log_debug("no driver from {}: {}", name, os::take_library_error());
      continue;
    }
    const std::vector<VendorPlatform> found = platforms_of_library(library);
    platforms.insert(platforms.end(), found.begin(), found.end());
    if (found.empty() && !loader.is_ocl_icd) os::close_library(library);
  }
  return platforms;
}

}  // namespace clwitness::layer
