#pragma once

#include <optional>
#include <string>

namespace clwitness::layer::os {

// Stands between the entries of a list in a variable.
extern const char kListSeparator;

// Absent when unset, and in a set-user-ID program.
std::optional<std::string> environment_value(const char* name);
// Empty instead.
inline std::string environment_text(const char* name) {
  return environment_value(name).value_or("");
}

// Sets a variable, or with no value removes it. Unlike setenv it frees and moves nothing, so other
// threads may read the environment meanwhile.
void publish_variable(const std::string& name, const std::optional<std::string>& value);

// The memory that held the variables when the process started, as it is now. Only Linux tells.
std::string initial_environment();

}  // namespace clwitness::layer::os
