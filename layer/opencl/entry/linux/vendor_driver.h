#pragma once

#include <CL/cl_icd.h>

#include <string>
#include <vector>

#include "layer/opencl/entry/linux/calling_loader.h"
#include "layer/opencl/entry/suffix_lookup.h"
#include "layer/os/library.h"

namespace clwitness::layer {

// A platform, with the driver that offers it.
struct VendorPlatform {
  cl_platform_id id = nullptr;
  os::Library library = nullptr;
  FunctionLookup lookup = nullptr;

  cl_icd_dispatch* table() const { return *reinterpret_cast<cl_icd_dispatch**>(id); }

  // Asks the driver, past any hook. Empty on failure.
  std::string info(cl_platform_info name) const;
};

// Opens the drivers as `loader` would, for good, and lists their platforms in order.
std::vector<VendorPlatform> open_platforms(const Loader& loader, const Libraries& libraries);

}  // namespace clwitness::layer
