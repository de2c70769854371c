#pragma once

#include <fmt/core.h>

// Messages on the program's standard error. CLWITNESS_LOG names the least level that is shown:
// debug, info, warn (the default) or off. A warning means that something goes unrecorded.
//
// Only log.cpp holds fmt's compiled part, so fmt::format itself is not available elsewhere.
namespace clwitness::layer {

enum class LogLevel { kDebug, kInfo, kWarning };

// Leaves errno as it was.
void write_log(LogLevel level, fmt::string_view format, fmt::format_args arguments) noexcept;

template <typename... Arguments>
void log_debug(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  write_log(LogLevel::kDebug, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
void log_info(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  write_log(LogLevel::kInfo, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
void log_warning(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  write_log(LogLevel::kWarning, format, fmt::make_format_args(arguments...));
}

}  // namespace clwitness::layer
