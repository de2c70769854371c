#include <fmt/core.h>

#include <cmath>
#include <memory>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/cli/calibrate_command.h"
#include "tools/cli/recording_options.h"
#include "tools/cli/selection_options.h"
#include "tools/diff/compare.h"
#include "tools/diff/diff_output.h"
#include "tools/os/files.h"
#include "tools/os/interruption.h"
#include "tools/render/render.h"
#include "tools/trace/trace_files.h"

namespace clwitness::cli {
namespace {

// What `diff` and `compare` have in common.
struct ComparisonOptions {
  std::array<std::string, 2> sides;
  std::string format;
  std::size_t rows = 30;
  double threshold_percent = 100 * kDefaultThreshold;
  std::vector<std::string> fail_on;
  Selection selection;

  DiffOptions for_diff() const {
    if (std::isnan(threshold_percent)) throw InputError("--threshold: nan is no percentage");
    return {threshold_percent / 100, selection};
  }
};

void add_comparison_options(CLI::App& app, ComparisonOptions& options) {
  app.add_option("--format", options.format, "The default is text")
      ->check(CLI::IsMember({"text", "json", "html"}));
  app.add_option("--rows", options.rows, "The most rows in a table of the text. 0 shows all")
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->capture_default_str();
  app.add_option("--threshold", options.threshold_percent, "The least change that matters")
      ->type_name("PERCENT")
      ->check(CLI::Range(0.0, 1e6).description(""))
      ->capture_default_str();
  app.add_option("--fail-on", options.fail_on,
                 "Exit 1 when B has a new or worse finding against the driver, or is slower. May "
                 "be given twice")
      ->check(CLI::IsMember({"new-finding", "slower"}))
      ->delimiter(',')
      ->allow_extra_args(false);
  add_selection_options(app, options.selection);
}

int show_and_gate(const RunDiff& diff, const ComparisonOptions& options, OutputFile& output) {
  output.write(options.format == "json"   ? diff_json(diff)
               : options.format == "html" ? document_html(diff_document(diff))
                                          : document_text(diff_document(diff), options.rows,
                                                          Palette::for_stream(output.stream())));
  output.commit();
  int status = 0;
  for (const std::string& condition : options.fail_on) {
    const std::vector reasons = condition == "slower" ? slowdowns(diff) : new_findings(diff);
    for (const std::string& reason : reasons) {
      fmt::print(stderr, "--fail-on {}: {}\n", condition, printable(reason));
      status = 1;
    }
    const auto is_open = [](const TimeChange* row) {
      return row->change == Change::kUndecided || row->change == Change::kNotComparable;
    };
    if (condition == "slower" && reasons.empty() && std::ranges::any_of(diff.major(), is_open)) {
      fmt::print(stderr, "--fail-on slower: passed, but a slowdown is not ruled out\n");
    }
  }
  return status;
}

Action define_diff(CLI::App& app) {
  struct Options : ComparisonOptions {
    std::array<std::vector<std::string>, 2> more;
    std::filesystem::path output;
  };
  const auto options = std::make_shared<Options>();
  app.add_option("A", options->sides[0],
                 "The earlier runs: a directory of traces or tables, or one")
      ->required();
  app.add_option("B", options->sides[1], "The later runs")->required();
  app.add_option("-a", options->more[0], "One more trace of A")
      ->type_name("TRACE")
      ->allow_extra_args(false);
  app.add_option("-b", options->more[1], "One more trace of B")
      ->type_name("TRACE")
      ->allow_extra_args(false);
  app.add_option("-o,--output", options->output,
                 "Write to this file. An ending of .html or .json sets the format")
      ->type_name("FILE");
  add_comparison_options(app, *options);
  return [options] {
    const DiffOptions chosen = options->for_diff();
    const std::string ending = options->output.extension().string();
    if (options->format.empty() && !ending.empty()) options->format = ending.substr(1);
    refuse_to_overwrite_trace(options->output);
    OutputFile output(options->output);
    std::array readers = {SideReader(options->sides[0], chosen.selection),
                          SideReader(options->sides[1], chosen.selection)};
    for (std::size_t side = 0; side < 2; ++side) {
      std::vector<std::string>& paths = options->more[side];
      paths.insert(paths.begin(), options->sides[side]);
      readers[side].read(find_traces(paths));
    }
    return show_and_gate(RunDiff(sides_of(readers[0], readers[1]), chosen), *options, output);
  };
}

std::unique_ptr<RunDiff> run_in_temporary_directory(CompareRequest comparison) {
  struct Directory {
    std::filesystem::path path;
    ~Directory() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } const directory = {
      os::make_unique_directory(std::filesystem::temp_directory_path(), "clwitness-")};
  comparison.recording.output = directory.path;
  return compare_commands(comparison);
}

Action define_compare(CLI::App& app) {
  struct Options : ComparisonOptions {
    RecordingRequest recording;
    HostTime max_time = 60'000'000'000;
  };
  const auto options = std::make_shared<Options>();
  app.add_option("A", options->sides[0],
                 "The earlier command, in quotes. It may begin with NAME=VALUE")
      ->required();
  app.add_option("B", options->sides[1], "The later command")->required();
  add_time_option(app, "--max-time", options->max_time,
                  "Stop after this long, decided or not (60s)");
  add_comparison_options(app, *options);
  add_recording_options(app, options->recording);
  const CLI::Option* keep = app.get_option("--output")
                                ->description("Keep the traces, in DIR/a and DIR/b")
                                ->envname("")
                                ->default_str("");
  const CLI::Option* no_calibrate = add_no_calibrate_option(app);
  return [options, keep, no_calibrate] {
    constexpr HostTime kYear = 365LL * 24 * 3600 * 1'000'000'000;
    const CompareRequest comparison = {options->sides,
                                       options->recording,
                                       with_repair_profile,
                                       no_calibrate->as<bool>() ? nullptr : calibrate_after_run,
                                       std::chrono::nanoseconds(std::min(options->max_time, kYear)),
                                       options->for_diff()};
    const os::DeferredInterruption until_tidy;
    const auto diff =
        keep->empty() ? run_in_temporary_directory(comparison) : compare_commands(comparison);
    OutputFile output("-");
    return show_and_gate(*diff, *options, output);
  };
}

const Subcommand kDiff(90, "diff", "Compare recorded runs: totals, kernel times and findings",
                       define_diff);
const Subcommand kCompare(91, "compare",
                          "Run two commands by turns until it is clear which is faster",
                          define_compare);

}  // namespace
}  // namespace clwitness::cli
