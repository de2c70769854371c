#include <fmt/core.h>

#include <csignal>

#include "tools/base/text.h"
#include "tools/bench/run_captures.h"
#include "tools/check/check.h"
#include "tools/cli/calibrate_command.h"
#include "tools/cli/recording_options.h"
#include "tools/cli/subcommand.h"
#include "tools/diagnoses/pages.h"
#include "tools/launch/recording.h"
#include "tools/os/program.h"
#include "tools/os/supervise.h"
#include "tools/os/system.h"
#include "tools/verdict/verdict_document.h"

namespace clwitness::cli {
namespace {

// A TRACE argument for this run alone, though the directory may hold others.
std::string traces_argument(const Recording& recording, const std::filesystem::path& output) {
  if (recording.other_traces == 0) return os::shell_word(output.string());
  if (recording.traces.size() == 1) return os::shell_word(recording.traces.front().string());
  return fmt::format("{}/*.{}.*clwt", os::shell_word(output.string()), recording.mark);
}

std::string run_summary(const Recording& recording, const RecordingRequest& request,
                        bool calibrate) {
  if (recording.traces.empty()) {
    return wrapped("clwitness: nothing was recorded: " + printable(recording.silence) + ".", 0) +
           "To see the loader and its drivers:\n  $ clwitness doctor\n";
  }
  std::vector<Diagnoses> found(recording.traces.size());
  const auto judge = [&] {
    return check_files(recording.traces, {}, [&](std::size_t index, const JudgedTrace& trace) {
      found[index] = diagnose({trace.timings(), Selection()});
    });
  };
  // Who interrupts a program wants the prompt back.
  calibrate &= recording.end.signal != SIGINT && recording.end.signal != SIGTERM;
  RunVerdict verdict = judge();
  std::vector<std::string> notes;
  if (calibrate && calibrate_after_run(recording.traces, verdict, notes)) verdict = judge();
  verdict.notes.insert(verdict.notes.end(), notes.begin(), notes.end());
  Diagnoses all;
  for (const Diagnoses& one : found) all.merge(one);
  const Palette paint = Palette::for_stream(stderr);
  return fmt::format("{}{}{}Recorded {}. To see where the time went: $ clwitness report {}\n",
                     verdict_text(verdict, Detail::kBrief, paint),
                     largest_diagnosis_text(all, paint),
                     bench::settle_captures(request, recording, verdict),
                     counted(recording.traces.size(), "trace"),
                     printable(traces_argument(recording, request.output)));
}

int run_and_judge(const RecordingRequest& request, bool calibrate) {
  Recording recording;
  try {
    recording = record_program(request);
  } catch (const os::LaunchError& error) {
    print_note(error.what());
    return error.exit_code;
  }
  // From here on, nothing may change the exit status.
  os::survive_failed_writes();
  try {
    std::fputs(run_summary(recording, request, calibrate).c_str(), stderr);
  } catch (const std::exception& error) {
    print_note(fmt::format("cannot judge the traces: {}", error.what()));
  }
  return os::imitate(recording.end);
}

Action define_run(CLI::App& app) {
  auto request = std::make_shared<RecordingRequest>();
  add_recording_options(app, *request);
  const CLI::Option* no_calibrate = add_no_calibrate_option(app);
  app.add_option("PROGRAM", request->command, "The program and its arguments, after --")
      ->type_name("")
      ->required();
  app.positionals_at_end();
  app.footer(
      "Child processes are recorded too. Signals are passed on, and the exit status is the "
      "program's, whatever the verdict; 126 or 127 if it cannot be started.");
  return [request, no_calibrate] {
    return run_and_judge(with_repair_profile(*request), !no_calibrate->as<bool>());
  };
}

const Subcommand kRun(10, "run", "Record a program, then print the verdict on standard error",
                      define_run);

}  // namespace
}  // namespace clwitness::cli
