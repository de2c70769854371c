#include "tools/os/environment.h"

#include <cstdlib>
#include <span>
#include <sstream>

#include "tools/os/libuv.h"

namespace clwitness::os {

std::optional<std::string> environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::vector<std::string> list_in_variable(const std::string& name) {
  std::istringstream list(environment_value(name).value_or(""));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(list, entry, kListSeparator);) {
    if (!entry.empty()) entries.push_back(entry);
  }
  return entries;
}

std::vector<std::string> environment_with(const EnvironmentChanges& changes) {
  uv_env_item_t* items = nullptr;
  int count = 0;
  checked(uv_os_environ(&items, &count));
  std::vector<std::string> variables;
  for (const uv_env_item_t& item : std::span(items, count)) {
    if (!changes.contains(item.name))
      variables.push_back(item.name + ("=" + std::string(item.value)));
  }
  uv_os_free_environ(items, count);
  for (const auto& [name, value] : changes) {
    if (value) variables.push_back(name + "=" + *value);
  }
  return variables;
}

}  // namespace clwitness::os
