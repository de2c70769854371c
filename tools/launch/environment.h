#pragma once

#include <map>
#include <optional>
#include <string>

namespace clwitness {

// Variables to set, or with no value to remove.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

void apply_environment(const EnvironmentChanges& changes);

// A variable of this process.
std::optional<std::string> environment_value(const std::string& name);

}  // namespace clwitness
