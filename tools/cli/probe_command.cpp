#include "tools/cli/live_options.h"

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
  add_time_option(app, "--duration", options.duration, "1s",
                  "Repeat the workload for at least this long on each device, to find wraps and "
                  "drift");
  add_live_options(app, *arguments);
  return [arguments] { return run_live(*arguments, live::probe); };
}

const Subcommand kProbe(70, "probe", "Test each device's counters with a built-in workload",
                        define_probe);

}  // namespace
}  // namespace clwitness::cli
