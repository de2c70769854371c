#include "layer/os/environment.h"

#include <cstdlib>
#include <string_view>
#include <vector>

#include "layer/os/posix/extensions.h"

namespace clwitness::layer::os {
namespace {

// An environment that other threads may read for ever.
struct PublishedEnvironment {
  std::string own_variable;
  std::vector<char*> variables;
  const PublishedEnvironment* earlier;  // so that no leak checker reports it
};

}  // namespace

const char kListSeparator = ':';

std::optional<std::string> environment_value(const char* name) {
  const char* value = runs_privileged() ? nullptr : std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

void publish_variable(const std::string& name, const std::optional<std::string>& value) {
  static const PublishedEnvironment* latest = nullptr;
  const std::string prefix = name + "=";
  auto* published = new PublishedEnvironment{prefix + value.value_or(""), {}, latest};
  latest = published;
  for (char** variable = process_environment(); variable != nullptr && *variable != nullptr;
       ++variable) {
    if (!std::string_view(*variable).starts_with(prefix)) published->variables.push_back(*variable);
  }
  if (value) published->variables.push_back(published->own_variable.data());
  published->variables.push_back(nullptr);
  __atomic_store_n(&process_environment(), published->variables.data(), __ATOMIC_RELEASE);
}

}  // namespace clwitness::layer::os
