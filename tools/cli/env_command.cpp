#include <fmt/core.h>

#include "tools/cli/recording_options.h"
#include "tools/cli/subcommand.h"
#include "tools/os/program.h"

namespace clwitness::cli {
namespace {

struct EnvOptions {
  RecordingRequest request;
  std::string format = "sh";
};

// Like the values themselves, this need not be UTF-8.
std::string environment_text(const EnvOptions& options) {
  std::string text;
  for (const auto& [name, value] : recording_environment(with_repair_profile(options.request))) {
    text += options.format == "null" ? name + (value ? "=" + *value : "") + '\0'
            : value                  ? fmt::format("export {}={}\n", name, os::shell_word(*value))
                                     : fmt::format("unset {}\n", name);
  }
  return text;
}

Action define_env(CLI::App& app) {
  const auto options = std::make_shared<EnvOptions>();
  add_recording_options(app, options->request);
  app.add_option("--format", options->format,
                 "Shell commands, or entries that each end in a zero byte: NAME=VALUE to set, "
                 "NAME to unset")
      ->check(CLI::IsMember({"sh", "null"}))
      ->capture_default_str();
  app.footer("To record all that a shell runs from now on: eval \"$(clwitness env)\"");
  return [options] { return print_result(environment_text(*options)); };
}

const Subcommand kEnv(190, "env", "Print the environment variables that turn recording on",
                      define_env);

}  // namespace
}  // namespace clwitness::cli
