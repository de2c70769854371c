#include "tools/cli/subcommand.h"
#include "tools/launch/worker.h"

namespace clwitness::cli {
namespace {

Action define_worker(CLI::App& app) {
  const auto name = std::make_shared<std::string>();
  app.group("");  // hidden
  app.add_option("NAME", *name)->required();
  return [name] { return Worker::serve(*name); };
}

const Subcommand kWorker(300, "worker", "Talk to a driver for another clwitness process",
                         define_worker);

}  // namespace
}  // namespace clwitness::cli
