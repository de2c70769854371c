#include <fmt/core.h>

#include <cmath>
#include <memory>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/base/text.h"
#include "tools/cli/selection_options.h"
#include "tools/diff/diff_output.h"

namespace clwitness::cli {
namespace {

struct DiffOptions {
  std::string a;
  std::string b;
  std::string format = "text";
  double threshold_percent = 10;
  std::vector<std::string> fail_on;
  Selection selection;
};

int run_diff(const DiffOptions& options) {
  if (std::isnan(options.threshold_percent)) throw InputError("--threshold: nan is no percentage");
  const RunSummary a = summarise_run(options.a, options.selection);
  const RunSummary b = summarise_run(options.b, options.selection);
  const RunDiff diff = diff_runs(a, b, options.threshold_percent / 100);
  OutputFile output("-");
  output.write(options.format == "json" ? diff_json(diff)
                                        : diff_text(diff, Palette::for_stream(output.stream())));
  output.commit();
  int status = 0;
  for (const std::string& condition : options.fail_on) {
    for (const std::string& reason : condition == "slower" ? slowdowns(diff) : new_findings(diff)) {
      fmt::print(stderr, "--fail-on {}: {}\n", condition, printable(reason));
      status = 1;
    }
  }
  return status;
}

Action define_diff(CLI::App& app) {
  const auto options = std::make_shared<DiffOptions>();
  app.add_option("A", options->a,
                 "The earlier run: a trace file, or a directory of them. With several runs in a "
                 "directory, a change must also exceed the noise between them")
      ->required();
  app.add_option("B", options->b, "The later run")->required();
  app.add_option("--format", options->format, "Output format")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  app.add_option("--threshold", options->threshold_percent, "Count a smaller change as noise")
      ->type_name("PERCENT")
      ->check(CLI::Range(0.0, 1e6).description(""))
      ->capture_default_str();
  app.add_option("--fail-on", options->fail_on,
                 "Exit 1 when B has a new or worse finding against the driver, or is slower. May "
                 "be given twice")
      ->check(CLI::IsMember({"new-finding", "slower"}))
      ->delimiter(',')
      ->allow_extra_args(false);
  add_selection_options(app, options->selection);
  return [options] { return run_diff(*options); };
}

const Subcommand kDiff(90, "diff", "Compare two runs: totals, kernel times and findings",
                       define_diff);

}  // namespace
}  // namespace clwitness::cli
