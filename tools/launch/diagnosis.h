#pragma once

#include <string>
#include <vector>

#include "tools/launch/driver_list.h"
#include "tools/launch/driver_survey.h"

// Why a driver does not show up, and what to do about it.
namespace clwitness {

struct Diagnosis {
  std::string cause;
  std::string command;  // the line to type; may be empty
};

// For a driver that the loader opens, but that gives it no device.
Diagnosis diagnose_driver(const DriverEntry& driver, const DriverSurvey& survey);

// The drivers and settings on this machine that the loader does not read.
std::vector<Diagnosis> diagnose_environment(const LoaderFacts& loader);

}  // namespace clwitness
