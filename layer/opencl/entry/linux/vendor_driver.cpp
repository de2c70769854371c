#include "layer/opencl/entry/linux/vendor_driver.h"

#include "layer/core/log.h"
#include "layer/opencl/state/driver.h"
#include "layer/os/environment.h"
#include "layer/os/linux/image.h"

namespace clwitness::layer {
namespace {

Libraries libraries_of(const std::vector<DriverEntry>& drivers) {
  Libraries libraries;
  for (const DriverEntry& driver : drivers) {
    if (!driver.library.empty()) libraries.push_back(driver.library);
  }
  return libraries;
}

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
  FunctionLookup lookup = nullptr;
  // Two copies of this library would ask each other for ever.
  const bool is_clwitness = os::find_symbol(library, "clGetLayerInfo") != nullptr;
  if (is_clwitness || !os::find_symbol(library, "clGetExtensionFunctionAddress", lookup)) return {};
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

Loader loader_at(const void* address) {
  const os::Image image = os::Image::at(address);
  Loader loader;
  loader.image = image.segments.data();
  for (const std::string_view constants : image.constants()) {
    loader.learn_from(constants);
    if (constants.find("$ORIGIN") == std::string_view::npos) continue;
    const std::string path = os::library_path(address);
    loader.origin = path.substr(0, path.rfind('/') + 1);
  }
  return loader;
}

Libraries vendor_libraries(const Loader& loader, const char* variable) {
  return libraries_of(vendor_drivers(
      loader, {os::environment_value(variable), os::environment_value("OPENCL_VENDOR_PATH")}));
}

Libraries wheel_libraries(const Loader& loader) {
  const auto home = os::environment_value("PYOPENCL_HOME");
  if (!loader.reads_pyopencl_home || !home) return {};
  return libraries_of(drivers_in_directory(*home + "/.libs"));
}

std::string VendorPlatform::info(cl_platform_info name) const {
  auto query = driver_function<decltype(&clGetPlatformInfo)>(library, lookup, "clGetPlatformInfo");
  if (query == nullptr) query = table()->clGetPlatformInfo;
  return query != nullptr ? query_text(query, id, name) : "";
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
