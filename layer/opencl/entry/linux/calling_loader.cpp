#include "layer/opencl/entry/linux/calling_loader.h"

#include "layer/os/environment.h"
#include "layer/os/library.h"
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

}  // namespace clwitness::layer
