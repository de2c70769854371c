#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/launch/child.h"
#include "tools/launch/icd_loader.h"

// Questions that mean loading a library, each answered in a child process.
namespace clwitness {

// Why the dynamic linker refuses a library; empty when it loads.
std::string load_error(const std::string& library);

struct SurveyedPlatform {
  std::string name;
  std::vector<std::string> devices;
};

struct DriverSurvey {
  ProcessEnd end;
  std::vector<SurveyedPlatform> platforms;
};

// What the loader shows when it is given this one driver.
DriverSurvey survey_driver(const IcdLoader& loader, const std::string& library);

}  // namespace clwitness
