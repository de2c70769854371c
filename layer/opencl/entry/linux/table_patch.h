#pragma once

#include "layer/opencl/entry/linux/vendor_driver.h"

namespace clwitness::layer {

// Puts the hooks into the platform's own dispatch table, once, and turns loader-managed dispatch
// (ICD-2) off, since that bypasses the table. Handles stay as they are. Warns if it cannot.
//
// Returns the driver's function lookup, hooked if the table is.
FunctionLookup patch_platform(const VendorPlatform& platform);

}  // namespace clwitness::layer
