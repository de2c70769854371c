#include "tools/cli/live_options.h"
#include "tools/cli/recording_options.h"
#include "tools/repair/profile.h"

namespace clwitness::cli {
namespace {

Action define_probe(CLI::App& app) {
  auto arguments = std::make_shared<LiveArguments>();
  live::LiveOptions& options = arguments->options;
  options.output = "clwitness-probe";
  app.add_option("--device", options.devices.device,
                 "Only the devices whose name, or whose platform's name, holds this text")
      ->type_name("NAME");
  app.add_option("-o,--output", options.output, "Where to keep the traces")
      ->type_name("DIR")
      ->default_str(options.output.string());
  add_duration_option(
      app, "--duration", options.duration, "1s",
      "Repeat the workload for at least this long on each device, to find wraps and "
      "drift");
  auto profile = std::make_shared<std::filesystem::path>();
  app.add_option("--repair-profile", *profile,
                 "Write what `run --repair` would do, for CLWITNESS_REPAIR=FILE")
      ->type_name("FILE");
  add_live_options(app, *arguments);
  return [arguments, profile] {
    return run_live(*arguments, [&](const live::LiveOptions& chosen) {
      live::LiveResult result = live::probe(chosen);
      if (!profile->empty()) repair::write_profile(result.experiments, *profile, print_note);
      return result;
    });
  };
}

const Subcommand kProbe(70, "probe", "Test each device's counters with a built-in workload",
                        define_probe);

}  // namespace
}  // namespace clwitness::cli
