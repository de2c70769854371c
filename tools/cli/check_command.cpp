#include <memory>
#include <nlohmann/json.hpp>

#include "tools/base/output_file.h"
#include "tools/check/check.h"
#include "tools/cli/subcommand.h"
#include "tools/rules/rule_page.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/verdict_json.h"
#include "tools/verdict/verdict_text.h"

namespace clwitness::cli {
namespace {

struct CheckOptions {
  std::vector<std::string> traces;
  std::string format = "text";
  std::string fail_on = "proven";
  std::vector<std::string> ignored;
};

int run_check(const CheckOptions& options) {
  for (const std::string& rule : options.ignored) rule_page(rule);
  const RunVerdict run = check_files(find_traces(options.traces), options.ignored);
  OutputFile output("-");
  output.write(options.format == "json"
                   ? verdict_json(run).dump(2) + "\n"
                   : verdict_text(run, Detail::kFull, Palette::for_stream(stdout)));
  output.commit();
  return exit_status(run.verdict, options.fail_on == "suspect" ? Level::kSuspect : Level::kProven);
}

Action define_check(CLI::App& app) {
  auto options = std::make_shared<CheckOptions>();
  app.add_option("TRACE", options->traces, "A trace file, or a directory of them")->required();
  app.add_option("--format", options->format, "Output format")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.add_option("--fail-on", options->fail_on, "The least level of finding that gives status 1")
      ->check(CLI::IsMember({"proven", "suspect"}))
      ->capture_default_str();
  app.add_option("--ignore", options->ignored,
                 "Show this rule's findings, but leave them out of the verdict; may be repeated")
      ->type_name("RULE")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.footer(
      "Exit status: 0 no proven fault, 1 a proven fault, 2 bad usage or input, 3 inconclusive.");
  return [options] { return run_check(*options); };
}

const Subcommand kCheck(20, "check", "Judge the counters in a trace", define_check);

}  // namespace
}  // namespace clwitness::cli
