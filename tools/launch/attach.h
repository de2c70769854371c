#pragma once

#include "tools/launch/installation.h"
#include "tools/launch/opencl_library.h"
#include "tools/os/environment.h"

namespace clwitness {

enum class Attach : std::uint8_t {
  // In the way that the program's library needs, and in those that do no harm besides, for the
  // loaders that the program or its children may open later.
  kAuto,
  kLayer,
  // Alone in a private vendor directory, which is kept in the output directory.
  kIcd,
  // In place of the OpenCL library; on macOS, interposed on it.
  kReplace,
};

// What makes a process and its children record into `output`, which is made if missing. Keeps the
// layers and drivers that this process's environment selects. `program` may be empty.
os::EnvironmentChanges attach_environment(
    const std::filesystem::path& output, Attach way = Attach::kAuto,
    const std::optional<OpenclLibrary>& expected = find_opencl_library(),
    const std::string& program = "");

// The part of that for kReplace: the dynamic linker brings the recorder in between the program and
// `real`, with no help from a loader. May leave links in `output`.
void replace_library(const std::optional<OpenclLibrary>& real, const std::string& program,
                     const std::filesystem::path& output, os::EnvironmentChanges& changes);

// What makes a SYCL runtime tell the library of its calls. Keeps the dispatcher, the subscribers
// and the layers that this process's environment selects.
os::EnvironmentChanges sycl_environment();

// What keeps the library out of a process. Where it cannot be kept out, it adds no events and
// writes into `scratch`.
os::EnvironmentChanges detach_environment(const std::filesystem::path& scratch);

}  // namespace clwitness
