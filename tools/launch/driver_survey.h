#pragma once

#include <string>
#include <vector>

#include "tools/launch/opencl_library.h"
#include "tools/os/child.h"

// Questions that mean loading a library, each answered in a child process.
namespace clwitness {

// Why the dynamic linker refuses a library; empty when it loads.
std::string load_error(const std::string& library);

struct SurveyedPlatform {
  std::string name;
  std::vector<std::string> devices;
};

struct DriverSurvey {
  os::ProcessEnd end;
  std::vector<SurveyedPlatform> platforms;
};

// All that the library shows.
DriverSurvey survey_library(const OpenclLibrary& library);

// What the loader shows when it is given this one driver.
DriverSurvey survey_driver(const OpenclLibrary& loader, const std::string& library);

}  // namespace clwitness
