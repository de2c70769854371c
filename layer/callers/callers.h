#pragma once

#include "layer/core/recording.h"

namespace clwitness::layer {

// Notes the program's own line that led to the enqueue call in progress: a line of Python where
// one can be read, else the innermost function that belongs to no binding or runtime.
void note_caller(ThreadState& thread) noexcept;

}  // namespace clwitness::layer
