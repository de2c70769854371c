#pragma once

#include <windows.h>

#include <string>
#include <system_error>

namespace clwitness::os {

// The manifest makes UTF-8 this program's code page, so Windows's narrow functions serve.
inline std::string last_error_text() {
  std::string text = std::system_category().message(static_cast<int>(GetLastError()));
  return text.substr(0, text.find_last_not_of(".\r\n") + 1);
}

}  // namespace clwitness::os
