#pragma once

#include "tools/launch/opencl_library.h"
#include "tools/os/child.h"

// Questions that mean loading a library, each answered in a child process.
namespace clwitness {

// Why the dynamic linker refuses a library; empty when it loads.
std::string load_error(const std::string& library);

// For each name, the OpenCL library that the dynamic linker finds, or an empty path.
std::vector<std::filesystem::path> locate_libraries(const std::vector<std::string>& names);

// The name and the version that a loader gives itself; none if it does not.
std::vector<std::string> loader_identity(const OpenclLibrary& loader);

struct Survey {
  os::ProcessEnd end;
  // "NAME, 2 devices" for each platform, followed by a line led by a tab for each of its devices.
  std::vector<std::string> lines;
};

// What a loader shows when it is given this one driver. With none, all that the library shows.
Survey survey_devices(const OpenclLibrary& library, const std::string& driver = "");

}  // namespace clwitness
