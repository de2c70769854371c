#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clwitness::os {

// Variables to set, or with no value to remove.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

// Stands between the entries of PATH and of the loaders' lists.
extern const char kListSeparator;

// A variable of this process.
std::optional<std::string> environment_value(const std::string& name);

// The entries of a variable that holds a list, less the empty ones.
std::vector<std::string> list_in_variable(const std::string& name, char separator = kListSeparator);

// Makes `entry` the first of such a list in `changes`. Throws Error when it holds the separator.
void prepend_to_list(const std::string& name, const std::string& entry,
                     EnvironmentChanges& changes);

// This process's environment after `changes`, as NAME=VALUE.
std::vector<std::string> environment_with(const EnvironmentChanges& changes);

// Changes this process's own environment for a scope. No other thread may be running.
class ScopedEnvironment {
 public:
  explicit ScopedEnvironment(const EnvironmentChanges& changes);
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment();

 private:
  EnvironmentChanges before_;
};

}  // namespace clwitness::os
