#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <map>
#include <new>

#include "tools/cli/recording_options.h"
#include "tools/cli/subcommand.h"
#include "tools/os/system.h"

namespace clwitness::cli {
namespace {

constexpr char kEnvironmentHelp[] = R"(Environment of a recorded program:
  OPENCL_LAYERS           libclwitness.so, to attach it as a layer
  OCL_ICD_FILENAMES       libclwitness.so, to attach it as a shim ICD
  CLWITNESS_OUTPUT        Directory for the traces (clwitness-traces)
  CLWITNESS_SAMPLE        Add an event to about one command in N (1)
  CLWITNESS_BUDGET        The most time that recording may add, in percent (5), or unlimited
  CLWITNESS_KEEP_LAST     Keep only this much of the newest records, such as 8M
  CLWITNESS_MAX_SIZE      Stop recording at this size (500M)
  CLWITNESS_SERIALIZE     1 to run and time each command alone
  CLWITNESS_REPAIR        A profile from `probe`, to give the program right counters
  CLWITNESS_CALL_SITES    1 to record the line that enqueued each command
  CLWITNESS_KEEP_SOURCE   1 to keep each program's source and build options
  CLWITNESS_CAPTURE       The kernels to capture for `bench`, with commas between; or top
  CLWITNESS_CAPTURE_LIMIT The most that one process captures (2G)
  CLWITNESS_CAPTURE_WAIT  The most seconds that a capture waits for the device (10)
  CLWITNESS_WRITE_MODE    auto, map or write (auto)
  CLWITNESS_VENDORS       The drivers that a lone shim offers, named as in OCL_ICD_VENDORS
  CLWITNESS_REAL_LIBRARY  The vendor's library that the replacement forwards to
  CLWITNESS_LOG           debug, info, warn or off (warn))";

int report_error(const std::string& message) {
  print_note(message);
  return 2;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Tells whether OpenCL and SYCL timings can be trusted, and where the time went.",
               "clwitness");
  app.set_version_flag("--version", "clwitness " CLWITNESS_VERSION);
  app.require_subcommand(0, 1);
  // A path may begin with a slash on Windows too.
  app.allow_windows_style_options(false);

  std::ranges::sort(Subcommand::all(), {}, &Subcommand::position);
  std::map<const CLI::App*, Action> actions;
  for (const Subcommand* subcommand : Subcommand::all()) {
    CLI::App* parser = app.add_subcommand(subcommand->name, subcommand->summary);
    actions[parser] = subcommand->define(*parser);
  }

  // Set last, or every subcommand would inherit it.
  app.footer(kEnvironmentHelp);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return report_error(std::string(error.what()) + " (see --help)");
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return 2;
  }
  return actions.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace clwitness::cli

int main(int argc, char** argv) {
  clwitness::os::prepare_standard_streams();
  try {
    return clwitness::cli::dispatch(argc, argv);
  } catch (const std::bad_alloc&) {
    return clwitness::cli::report_error("out of memory");
  } catch (const std::exception& error) {
    return clwitness::cli::report_error(error.what());
  }
}
