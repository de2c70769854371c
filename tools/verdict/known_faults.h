#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/verdict/verdict.h"

namespace clwitness {

// A fault that the user already knows of. What is absent stands for any.
struct KnownFault {
  std::string rule;
  std::optional<CommandType> type;
  std::optional<Counter> counter;
  std::optional<std::string> device;  // its name, which outlasts a driver's version
  Level level = Level::kProven;       // the gravest that is known
};

using KnownFaults = std::vector<KnownFault>;

// One for each command type and counter that the finding covers.
KnownFaults faults_of(const Finding& finding, const DeviceVerdict& device);

// Whether all that the finding covers is known.
bool is_known_fault(const Finding& finding, const DeviceVerdict& device, const KnownFaults& known);

}  // namespace clwitness
