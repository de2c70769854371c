#pragma once

#include "layer/core/annotations.h"

namespace clwitness::layer {

// Finds the innermost line of this thread's Python stack that is in no installed package. False
// when the thread runs no Python, or its stack cannot be read without risk to the program.
bool find_python_caller(CallSite& site);

}  // namespace clwitness::layer
