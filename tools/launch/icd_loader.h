#pragma once

#include "tools/launch/opencl_library.h"

namespace clwitness {

using IcdLoader = OpenclLibrary;
inline std::optional<IcdLoader> default_loader() { return find_opencl_library(); }

}  // namespace clwitness
