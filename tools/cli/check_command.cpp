#include <memory>
#include <nlohmann/json.hpp>

#include "tools/check/check.h"
#include "tools/cli/subcommand.h"
#include "tools/cli/verdict_options.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness::cli {
namespace {

struct CheckOptions : VerdictOptions {
  std::vector<std::string> traces;
};

int run_check(const CheckOptions& options) {
  const RunVerdict run = check_files(find_traces(options.traces), options.known);
  print_result(options.format == "json" ? json_text(verdict_json(run)) : options.rendered(run));
  return options.exit_status(run);
}

Action define_check(CLI::App& app) {
  auto options = std::make_shared<CheckOptions>();
  app.add_option("TRACE", options->traces,
                 "A trace, a directory of them, or a file that import reads")
      ->required();
  options->add_to(app);
  app.footer(
      "Exit status: 0 no proven fault, 1 a proven fault, 2 bad usage or input, 3 inconclusive.");
  return [options] { return run_check(*options); };
}

const Subcommand kCheck(20, "check", "Judge the counters in a trace", define_check);

}  // namespace
}  // namespace clwitness::cli
