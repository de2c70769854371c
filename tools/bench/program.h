#pragma once

#include "tools/bench/capture_reader.h"
#include "tools/live/driver/session.h"

namespace clwitness::bench {

// Vendors name their own options so, and every other compiler refuses them.
std::string without_vendor_options(std::string options);

// Builds the capture's program. A failure throws, with the compiler's first error.
cl_program build_captured(const Capture& capture, const live::LiveDevice& device,
                          cl_context context);

// Like live::require, but names the error.
void succeed(cl_int result, std::string_view action);

}  // namespace clwitness::bench
