#pragma once

#include "layer/core/annotations.h"

namespace clwitness::layer {

// The innermost function on this thread's stack that is not part of this library, a loader, a
// runtime or a C++ binding. Null when there is none, as on a runtime's own thread. The result is
// never freed.
const CallSite* find_native_caller();

}  // namespace clwitness::layer
