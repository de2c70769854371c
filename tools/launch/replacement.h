#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tools/launch/opencl_library.h"
#include "tools/os/environment.h"

namespace clwitness {

// Adds what makes the dynamic linker bring the recorder in between a program and `real`, with no
// help from a loader. May leave links in `output`. `program` may be empty.
void replace_library(const std::optional<OpenclLibrary>& real, const std::string& program,
                     const std::filesystem::path& output, os::EnvironmentChanges& changes);

}  // namespace clwitness
