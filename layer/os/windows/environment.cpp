#include "layer/os/environment.h"

#include "layer/os/windows/text.h"

namespace clwitness::layer::os {

const char kListSeparator = ';';

std::optional<std::string> environment_value(const char* name) {
  const std::wstring variable = wide(name);
  if (GetEnvironmentVariableW(variable.c_str(), nullptr, 0) == 0) return std::nullopt;
  return text_from([&](wchar_t* value, DWORD size) {
    return GetEnvironmentVariableW(variable.c_str(), value, size);
  });
}

void publish_variable(const std::string& name, const std::optional<std::string>& value) {
  SetEnvironmentVariableW(wide(name).c_str(), value ? wide(*value).c_str() : nullptr);
}

std::string initial_environment() { return {}; }

}  // namespace clwitness::layer::os
