#pragma once

#include <string>

#include "layer/opencl/entry/list_variable.h"
#include "layer/opencl/loader_facts.h"

// The ICD loader that is calling the shim, and the libraries that it reads, in its order.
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

}  // namespace clwitness::layer
