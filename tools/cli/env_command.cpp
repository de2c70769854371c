#include <fmt/core.h>

#include <memory>

#include "tools/base/output_file.h"
#include "tools/cli/recording_options.h"
#include "tools/cli/subcommand.h"
#include "tools/os/program.h"

namespace clwitness::cli {
namespace {

struct EnvOptions {
  RecordingRequest request;
  std::string format = "sh";
};

std::string as_shell_commands(const os::EnvironmentChanges& changes) {
  std::string text;
  for (const auto& [name, value] : changes) {
    text += value ? fmt::format("export {}={}\n", name, os::shell_word(*value))
                  : fmt::format("unset {}\n", name);
  }
  return text;
}

// Like the values themselves, this need not be UTF-8.
std::string as_variable_list(const os::EnvironmentChanges& changes) {
  std::string text;
  for (const auto& [name, value] : changes) text += name + (value ? "=" + *value : "") + '\0';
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
  return [options] {
    const os::EnvironmentChanges changes =
        recording_environment(with_repair_profile(options->request));
    OutputFile output("");
    output.write(options->format == "sh" ? as_shell_commands(changes) : as_variable_list(changes));
    output.commit();
    return 0;
  };
}

const Subcommand kEnv(190, "env", "Print the environment variables that turn recording on",
                      define_env);

}  // namespace
}  // namespace clwitness::cli
