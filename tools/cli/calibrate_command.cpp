#include "tools/cli/calibrate_command.h"

#include <fmt/core.h>

#include <memory>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/check/check.h"
#include "tools/cli/subcommand.h"
#include "tools/live/calibrate/calibrate.h"
#include "tools/trace/trace_files.h"

namespace clwitness::cli {
namespace {

struct CalibrateOptions {
  std::vector<std::string> traces;
  int caller = 0;
};

int run_calibrate(const CalibrateOptions& options) {
  const std::vector<std::filesystem::path> traces = find_traces(options.traces);
  if (const std::string job = live::running_job(traces, options.caller); !job.empty()) {
    throw InputError("cannot calibrate now: " + job);
  }
  const RunVerdict run = check_files(traces);
  if (run.from_tables) throw InputError("an imported table names no driver that could be tested");
  const auto is_running = [](const DurationRow& row) {
    return row.kind.is_kernel() && row.total.all.unfinished > 0;
  };
  if (options.caller != 0 &&
      (!live::needs_calibration(run) || std::ranges::any_of(run.durations, is_running)))
    return 0;

  const auto [calibrated, obstacles] = live::calibrate(traces, run);
  if (!calibrated.empty()) {
    fmt::print("Calibrated {}, for {}.\n", printable(listed(calibrated)),
               counted(traces.size(), "trace"));
  }
  if (!obstacles.empty()) throw InputError("cannot calibrate: " + listed(obstacles));
  if (calibrated.empty())
    throw InputError("cannot calibrate: no command was timed on an OpenCL device");
  return 0;
}

Action define_calibrate(CLI::App& app) {
  auto options = std::make_shared<CalibrateOptions>();
  app.add_option("TRACE", options->traces, "A trace, or a directory of them")->required();
  // For a recorded process that waits for the result: only if needed, and although it is running.
  app.add_option("--caller", options->caller)->group("");
  app.footer("Run it once the program has ended, on the same machine and in the same environment.");
  return [options] { return run_calibrate(*options); };
}

const Subcommand kCalibrateCommand(25, "calibrate",
                                   "Test a trace's driver with known work, as run does",
                                   define_calibrate);

}  // namespace

const CLI::Option* add_no_calibrate_option(CLI::App& app) {
  return app.add_flag("--no-calibrate")
      ->description("Do not test the driver with known work when the program has ended")
      ->envname("CLWITNESS_NO_CALIBRATE");
}

bool calibrate_after_run(const std::vector<std::filesystem::path>& traces, const RunVerdict& run,
                         std::vector<std::string>& notes) {
  if (!live::needs_calibration(run)) return false;
  live::CalibrationOutcome outcome;
  if (const std::string job = live::running_job(traces); !job.empty()) {
    outcome.obstacles = {job + "; run `clwitness calibrate` on the traces later"};
  } else {
    try {
      outcome = live::calibrate(traces, run);
    } catch (const std::exception& error) {
      outcome.obstacles = {error.what()};
    }
  }
  for (const std::string& obstacle : outcome.obstacles) {
    notes.push_back("Not calibrated: " + obstacle + ".");
  }
  return !outcome.calibrated.empty();
}

}  // namespace clwitness::cli
