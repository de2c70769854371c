#include "layer/core/log.h"

#include <spdlog/common.h>

#include <array>

#include "layer/os/environment.h"
#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

spdlog::level::level_enum least_level_shown() {
  const std::string name = os::environment_text("CLWITNESS_LOG");
  // spdlog reads an unknown name as "off", which would hide the warning that recording failed.
  const auto level = spdlog::level::from_str(name);
  return level == spdlog::level::off && name != "off" ? spdlog::level::warn : level;
}

}  // namespace

// One write a line, with no lock and no stdio buffer: a lock could be inherited held across fork,
// and the stderr stream belongs to the program.
void write_log(LogLevel level, fmt::string_view format, fmt::format_args arguments) noexcept {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn};
  const os::ErrnoKeeper errno_keeper;
  try {
    static const auto least = least_level_shown();
    const auto own = kLevels[static_cast<std::size_t>(level)];
    if (own < least) return;
    os::write_standard_error(fmt::format("clwitness: {}: {}\n", spdlog::level::to_string_view(own),
                                         fmt::vformat(format, arguments)));
  } catch (const std::exception&) {
    os::write_standard_error("clwitness: a message could not be written\n");
  }
}

}  // namespace clwitness::layer
