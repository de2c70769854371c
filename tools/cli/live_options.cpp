#include "tools/cli/live_options.h"

#include <CLI/Validators.hpp>
#include <map>

#include "tools/cli/selection_options.h"

namespace clwitness::cli {
namespace {

void add_without_option(CLI::App& app, std::set<live::Feature>& unwanted) {
  using enum live::Feature;
  static const std::map<std::string, std::vector<live::Feature>> features = {
      {"command-buffers", {kCommandBuffers}},        {"images", {kImages}},
      {"native-kernels", {kNativeKernels}},          {"out-of-order", {kOutOfOrder}},
      {"svm", {kSvm, kSvmMigration, kFineGrainSvm}}, {"user-events", {kUserEvents}}};
  const auto store = [&unwanted](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      std::ranges::copy(features.at(name), std::inserter(unwanted, unwanted.end()));
    }
  };
  app.add_option_function<std::vector<std::string>>(
         "--without", store, "Leave out a feature that crashes the driver; may be repeated")
      ->type_name("FEATURE")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(features));
}

}  // namespace

void add_duration_option(CLI::App& app, const std::string& name, live::Nanoseconds& time,
                         const std::string& fallback, const std::string& help) {
  const auto store = [&time, name](const std::string& text) {
    time = parse_time(name, text);
    if (time < live::kMillisecond || time > live::kSecond * 7 * 24 * 3600) {
      throw CLI::ValidationError(name, "must be between 1 ms and a week");
    }
  };
  app.add_option_function<std::string>(name, store, help)
      ->type_name("TIME")
      ->run_callback_for_default()
      ->default_val(fallback);
}

void add_live_options(CLI::App& app, LiveArguments& arguments) {
  live::LiveOptions& options = arguments.options;
  app.add_option("--platform", options.devices.platform,
                 "Only devices of a platform whose name holds this text")
      ->type_name("NAME");
  add_without_option(app, options.devices.unwanted);
  add_duration_option(app, "--timeout", options.timeout, "60s",
                      "Stop a run as hung when it takes this much longer than planned");
  arguments.verdict.add_to(app);
  CLI::Option* reproducer =
      app.add_option("--reproducer", options.reproducer.source,
                     "Shrink a finding to a C program that needs only OpenCL, and write a bug "
                     "report beside it as FILE.md")
          ->type_name("FILE.c");
  app.add_option("--rule", options.reproducer.rule,
                 "Make the reproducer for this rule's finding, not for the gravest")
      ->type_name("RULE")
      ->needs(reproducer);
  add_duration_option(app, "--shrink-time", options.reproducer.time_limit, "2m",
                      "Stop shrinking after this long, and take the smallest sequence so far");
  app.footer(
      "A TIME is in seconds, or carries one of the units ms, s, m and h. The exit status is 0 for "
      "no proven fault, 1 for a proven fault, 2 for an error, and 3 when the evidence is too thin "
      "or the driver hung or crashed.");
}

int run_live(const LiveArguments& arguments,
             const std::function<live::LiveResult(const live::LiveOptions&)>& subcommand) {
  live::LiveOptions options = arguments.options;
  options.known = arguments.verdict.known;
  const live::LiveResult result = subcommand(options);
  const std::string& format = arguments.verdict.format;
  print_result(format == "json" || format == "text"
                   ? live::live_output(result, format == "json", Palette::for_stream(stdout))
                   : arguments.verdict.rendered(result.verdict));
  return arguments.verdict.exit_status(result.verdict);
}

}  // namespace clwitness::cli
