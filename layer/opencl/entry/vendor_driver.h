#pragma once

#include <CL/cl_icd.h>

#include <string>
#include <vector>

#include "layer/opencl/entry/library_lists.h"
#include "layer/opencl/entry/loader.h"

namespace clwitness::layer {

// The type of clGetExtensionFunctionAddress.
using FunctionLookup = void* (*)(const char* name);

// A platform, with the driver that offers it.
struct VendorPlatform {
  cl_platform_id id = nullptr;
  void* library = nullptr;
  FunctionLookup lookup = nullptr;

  cl_icd_dispatch* table() const { return *reinterpret_cast<cl_icd_dispatch**>(id); }

  // Asks the driver, past any hook. Empty on failure.
  std::string info(cl_platform_info name) const;
};

// Opens the drivers as `loader` would, for good, and lists their platforms in order.
std::vector<VendorPlatform> open_platforms(const Loader& loader, const Libraries& libraries);

}  // namespace clwitness::layer
