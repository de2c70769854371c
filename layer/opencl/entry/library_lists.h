#pragma once

#include <string>
#include <vector>

#include "layer/opencl/entry/loader.h"

// The lists of libraries that a loader reads, in the order in which it reads them.
namespace clwitness::layer {

using Libraries = std::vector<std::string>;

// The entries of OPENCL_LAYERS or OCL_ICD_FILENAMES, even after a loader has cut the variable.
Libraries libraries_in_variable(const char* variable);

// Most loaders cut these variables at the first colon, in the process's own environment, so that
// children inherit one entry. When this library has taken that place, gives the user's first entry
// back.
void restore_cut_variable(const char* variable);

// What the loader takes from OCL_ICD_VENDORS when that is `setting`, which may be null.
Libraries vendor_libraries(const Loader& loader, const char* setting);

// What the loader in a PyOpenCL wheel adds from the wheel itself.
Libraries wheel_libraries(const Loader& loader);

}  // namespace clwitness::layer
