#pragma once

#include <CL/cl_icd.h>

#include <string>
#include <vector>

#include "layer/opencl/entry/list_variable.h"
#include "layer/opencl/entry/suffix_lookup.h"
#include "layer/opencl/loader_facts.h"
#include "layer/os/library.h"

// The ICD loader that is calling the shim, and the drivers that it reads, in its order.
namespace clwitness::layer {

struct Loader : LoaderFacts {
  const void* image = nullptr;
  // Where its own run path has it look for a driver first, as in wheels and conda. May be empty.
  std::string origin;
};

// The loader whose code holds `address`.
Loader loader_at(const void* address);

// What the loader would take from `variable`, if that were OCL_ICD_VENDORS.
Libraries vendor_libraries(const Loader& loader, const char* variable);

// What the loader in a PyOpenCL wheel adds from the wheel itself.
Libraries wheel_libraries(const Loader& loader);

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

// Puts the hooks into the platform's own dispatch table, once, and turns loader-managed dispatch
// (ICD-2) off, since that bypasses the table. Handles stay as they are. Warns if it cannot.
//
// Returns the driver's function lookup, hooked if the table is.
FunctionLookup patch_platform(const VendorPlatform& platform);

}  // namespace clwitness::layer
