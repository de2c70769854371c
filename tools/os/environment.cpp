#include "tools/os/environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <span>
#include <sstream>

#include "tools/os/libuv.h"
#include "tools/os/system.h"

namespace clwitness::os {
namespace {

// Windows ignores case, and usually spells PATH as Path.
bool is_same_variable(std::string_view one, std::string_view other) {
  const auto folded = [](unsigned char c) {
    return kSystem == System::kWindows ? std::toupper(c) : c;
  };
  return std::ranges::equal(one, other, {}, folded, folded);
}

void set_variables(const EnvironmentChanges& changes) {
  for (const auto& [name, value] : changes) {
    value ? uv_os_setenv(name.c_str(), value->c_str()) : uv_os_unsetenv(name.c_str());
  }
}

}  // namespace

std::optional<std::string> environment_value(const std::string& name) {
  // On Windows, getenv has a copy that misses later changes.
  std::string value(1, '\0');
  std::size_t size = value.size();
  int result = uv_os_getenv(name.c_str(), value.data(), &size);
  if (result == UV_ENOBUFS) {
    value.resize(size);
    result = uv_os_getenv(name.c_str(), value.data(), &size);
  }
  return result == 0 ? std::optional(value.substr(0, size)) : std::nullopt;
}

ScopedEnvironment::ScopedEnvironment(const EnvironmentChanges& changes) {
  for (const auto& [name, value] : changes) before_[name] = environment_value(name);
  set_variables(changes);
}

ScopedEnvironment::~ScopedEnvironment() { set_variables(before_); }

std::vector<std::string> list_in_variable(const std::string& name, char separator) {
  std::istringstream list(environment_value(name).value_or(""));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(list, entry, separator);) {
    if (!entry.empty()) entries.push_back(entry);
  }
  return entries;
}

void prepend_to_list(const std::string& name, const std::string& entry,
                     EnvironmentChanges& changes) {
  if (entry.find(kListSeparator) != std::string::npos) {
    throw Error(fmt::format("{} cannot hold a path with '{}': {}", name, kListSeparator, entry));
  }
  const std::string rest =
      changes.try_emplace(name, environment_value(name)).first->second.value_or("");
  changes[name] = rest.empty() ? entry : entry + kListSeparator + rest;
}

std::vector<std::string> environment_with(const EnvironmentChanges& changes) {
  uv_env_item_t* items = nullptr;
  int count = 0;
  checked(uv_os_environ(&items, &count));
  std::vector<std::string> variables;
  for (const uv_env_item_t& item : std::span(items, count)) {
    const auto names_it = [&](const auto& change) {
      return is_same_variable(change.first, item.name);
    };
    if (std::ranges::none_of(changes, names_it))
      variables.push_back(item.name + ("=" + std::string(item.value)));
  }
  uv_os_free_environ(items, count);
  for (const auto& [name, value] : changes) {
    if (value) variables.push_back(name + "=" + *value);
  }
  return variables;
}

}  // namespace clwitness::os
