#pragma once

#include "layer/opencl/capture/objects.h"

namespace clwitness::layer::capture {

// The headers that clCompileProgram was given, by name.
using Headers = std::map<std::string, std::shared_ptr<const std::string>, std::less<>>;

// `source` with the text of each file in place of the line that includes it, so that it builds in
// any directory and on any machine. A line whose file is not found stays.
std::string with_includes(std::string_view source, std::string_view options,
                          const Headers& headers);

// Writes sources/HASH.cl beside the trace.
void keep_source(std::uint64_t hash, const Recipe& recipe);

}  // namespace clwitness::layer::capture
