#include "layer/core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <cstdlib>
#include <memory>

#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

// One write a line, with no lock and no stdio buffer: a lock could be inherited held across fork,
// and the stderr stream belongs to the program.
class StandardErrorSink final : public spdlog::sinks::sink {
 public:
  void log(const spdlog::details::log_msg& message) override {
    os::write_standard_error(fmt::format(
        "clwitness: {}: {}\n", spdlog::level::to_string_view(message.level), message.payload));
  }
  void flush() override {}
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}
};

spdlog::logger* make_logger() {
  auto* logger = new spdlog::logger("clwitness", std::make_shared<StandardErrorSink>());
  const char* setting = std::getenv("CLWITNESS_LOG");
  const std::string name = setting != nullptr ? setting : "";
  // spdlog reads an unknown name as "off", which would hide the warning that recording failed.
  const auto level = spdlog::level::from_str(name);
  logger->set_level(level == spdlog::level::off && name != "off" ? spdlog::level::warn : level);
  return logger;
}

spdlog::level::level_enum to_spdlog(LogLevel level) {
  if (level == LogLevel::kDebug) return spdlog::level::debug;
  return level == LogLevel::kInfo ? spdlog::level::info : spdlog::level::warn;
}

}  // namespace

void write_log(LogLevel level, fmt::string_view format, fmt::format_args arguments) noexcept {
  const os::ErrnoKeeper errno_keeper;
  try {
    static spdlog::logger* const logger = make_logger();
    if (!logger->should_log(to_spdlog(level))) return;
    logger->log(to_spdlog(level), spdlog::string_view_t(fmt::vformat(format, arguments)));
  } catch (const std::exception&) {
    os::write_standard_error("clwitness: a message could not be written\n");
  }
}

}  // namespace clwitness::layer
