#include <cmath>
#include <memory>

#include "tools/base/error.h"
#include "tools/base/output_file.h"
#include "tools/cli/subcommand.h"
#include "tools/diff/diff_output.h"

namespace clwitness::cli {
namespace {

struct DiffOptions {
  std::string a;
  std::string b;
  std::string format = "text";
  double threshold_percent = 10;
};

int run_diff(const DiffOptions& options) {
  if (std::isnan(options.threshold_percent)) throw InputError("--threshold: nan is no percentage");
  const RunSummary a = summarise_run(options.a);
  const RunSummary b = summarise_run(options.b);
  const RunDiff diff = diff_runs(a, b, options.threshold_percent / 100);
  OutputFile output("-");
  output.write(options.format == "json" ? diff_json(diff)
                                        : diff_text(diff, Palette::for_stream(output.stream())));
  output.commit();
  return 0;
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
  app.add_option("--threshold", options->threshold_percent,
                 "Count a smaller change of a median duration as noise")
      ->type_name("PERCENT")
      ->check(CLI::Range(0.0, 1e6).description(""))
      ->capture_default_str();
  return [options] { return run_diff(*options); };
}

const Subcommand kDiff(90, "diff",
                       "Show the findings and kernel times that changed between two runs",
                       define_diff);

}  // namespace
}  // namespace clwitness::cli
