#include "tools/cli/live_options.h"

namespace clwitness::cli {
namespace {

Action define_replay(CLI::App& app) {
  auto arguments = std::make_shared<LiveArguments>();
  auto trace = std::make_shared<std::string>();
  live::LiveOptions& options = arguments->options;
  app.add_option("TRACE", *trace, "A trace file, or a directory of them")
      ->type_name("")
      ->required();
  app.add_option("--device", options.devices.device,
                 "A device whose name, or whose platform's name, holds this text; by default the "
                 "recorded device, or else the first")
      ->type_name("NAME");
  app.add_option("-o,--output", options.output, "Keep the new traces in this directory")
      ->type_name("DIR");
  add_duration_option(app, "--duration", options.duration, "20s",
                      "Replay about this much of a longer trace, around its gravest finding");
  add_live_options(app, *arguments);
  return [arguments, trace] { return run_live(*arguments, std::bind_front(live::replay, *trace)); };
}

const Subcommand kReplay(80, "replay", "Issue a trace's commands again on a live driver",
                         define_replay);

}  // namespace
}  // namespace clwitness::cli
