#pragma once

#include "tools/os/library.h"

namespace clwitness {

// The library that a program would get for OpenCL in this process's environment: a loader, a
// vendor's own library, or clwitness's replacement. Only a Worker may open it. Throws when there is
// none.
const os::Library& opencl_library();

}  // namespace clwitness
