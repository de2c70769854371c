#include "tools/diff/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <sstream>
#include <utility>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/diff/diff_output.h"
#include "tools/os/command_line.h"
#include "tools/os/files.h"

namespace clwitness {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// One of the two commands, ready to be recorded again and again.
class Contestant {
 public:
  Contestant(const CompareRequest& comparison, std::size_t side)
      : name_(fmt::format("command {} ({})", "AB"[side], comparison.commands[side])),
        directory_(comparison.recording.output / (side == 0 ? "a" : "b")) {
    const os::CommandLine line = os::parse_command_line(comparison.commands[side]);
    if (line.words.empty()) throw InputError(name_ + " names no program");
    std::error_code missing;
    for (const fs::path& file : fs::directory_iterator(directory_, missing)) {
      if (file.extension() != ".clwt") continue;
      throw InputError(directory_.string() + " holds the traces of earlier runs; name another -o");
    }
    variables_ = line.variables;
    // The way to attach depends on the drivers that the command's own variables select.
    const os::ScopedEnvironment its_own(line.variables);
    RecordingRequest recording = comparison.recording;
    recording.command = line.words;
    recording.output = directory_;
    request_ = {line.words, recording_environment(comparison.prepare(recording))};
    request_.environment.insert(line.variables.begin(), line.variables.end());
    request_.is_foreign = true;
  }

  // The traces of one run. There are none if it was stopped at the deadline.
  std::vector<fs::path> run(Clock::time_point deadline) {
    const std::string mark = fmt::format("{:08x}", std::random_device()());
    request_.environment["CLWITNESS_RUN"] = mark;
    request_.time_limit = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    os::ChildResult result;
    try {
      result = os::run_child(request_);
    } catch (const os::Error& error) {
      throw InputError(fmt::format("cannot run {}: {}", name_, error.what()));
    }
    std::vector<fs::path> traces;
    for (const fs::path& file : fs::directory_iterator(directory_)) {
      const bool ours = file.filename().string().find("." + mark + ".") != std::string::npos;
      if (ours && file.extension() == ".clwt") traces.push_back(file);
    }
    if (result.end.succeeded()) {
      if (!traces.empty()) return traces;
      throw InputError(name_ + " recorded nothing; `clwitness run` on it says why");
    }
    discard(traces);
    if (result.end.timed_out) return {};
    std::istringstream lines(result.output);
    for (std::string line; std::getline(lines, line);) fmt::print(stderr, "{}\n", printable(line));
    throw InputError(name_ + " " + result.end.description());
  }

  // Adds a run to its side.
  void count(const std::vector<fs::path>& traces, SideReader& reader) {
    reader.read(traces);
    if (reader.processes_by_mark().empty()) throw InputError(name_ + " enqueued no command");
    counted_.insert(counted_.end(), traces.begin(), traces.end());
  }

  // A driver's durations may be too short for any wait to show.
  Side calibrated(Side side, const CompareRequest& comparison) const {
    const os::ScopedEnvironment its_own(variables_);
    std::vector<std::string> notes;
    if (comparison.calibrate != nullptr && comparison.calibrate(counted_, side.verdict, notes)) {
      SideReader again(side.path, comparison.options.selection);
      again.read(counted_);
      side = again.side(true);
    }
    side.verdict.notes.insert(side.verdict.notes.end(), notes.begin(), notes.end());
    return side;
  }

  static void discard(const std::vector<fs::path>& traces) {
    std::error_code ignored;
    for (const fs::path& file : traces) fs::remove(file, ignored);
  }

 private:
  std::string name_;
  fs::path directory_;
  os::EnvironmentChanges variables_;
  os::ChildRequest request_;
  std::vector<fs::path> counted_;
};

// A kernel that has changed is an answer, even while the noisier totals are open.
bool is_settled(const RunDiff& diff) {
  const std::vector<const TimeChange*> rows = diff.major();
  const bool changed = std::ranges::any_of(
      rows, [](const TimeChange* row) { return row->change <= Change::kFaster; });
  return std::ranges::none_of(rows, [&](const TimeChange* row) {
    return row->change == Change::kUndecided && (row->subject.kind || !changed);
  });
}

}  // namespace

std::unique_ptr<RunDiff> compare_commands(const CompareRequest& comparison) {
  const Clock::time_point start = Clock::now();
  const Clock::time_point deadline = start + comparison.max_time;
  std::array contestants = {Contestant(comparison, 0), Contestant(comparison, 1)};
  DiffOptions options = comparison.options;
  options.paired = true;
  std::array readers = {SideReader(comparison.commands[0], options.selection),
                        SideReader(comparison.commands[1], options.selection)};

  std::mt19937 dice(std::random_device{}());
  Progress progress("time used:", comparison.max_time.count());
  Clock::time_point shown = start;
  // Pair 0 fills the caches of the drivers and the system, and is not counted.
  for (std::size_t pair = 0;; ++pair) {
    const Clock::time_point before = std::exchange(shown, Clock::now());
    progress.advance(std::chrono::nanoseconds(shown - before).count());
    std::array<std::vector<fs::path>, 2> traces;
    const std::size_t first = dice() % 2;
    traces[first] = contestants[first].run(deadline);
    if (!traces[first].empty()) traces[1 - first] = contestants[1 - first].run(deadline);
    const bool late = traces[1 - first].empty();
    for (std::size_t side = 0; side < 2; ++side) {
      late || pair == 0 ? Contestant::discard(traces[side])
                        : contestants[side].count(traces[side], readers[side]);
    }
    if (late && pair < 2) {
      throw InputError("the time was up before each command had run twice: raise --max-time");
    }
    if (!late && !is_look(pair)) continue;
    options.out_of_time = late;
    const RunDiff so_far({readers[0].side(true), readers[1].side(true)}, options);
    if (late || is_settled(so_far)) {
      return std::make_unique<RunDiff>(
          std::array{contestants[0].calibrated(so_far.sides[0], comparison),
                     contestants[1].calibrated(so_far.sides[1], comparison)},
          options);
    }
    // A log gets these lines too. They cover the percentage on a terminal.
    fmt::print(stderr, "{}After {} pairs: {}\n", os::is_terminal(stderr) ? "\r" : "", pair,
               printable(diff_summary(so_far)));
  }
}

}  // namespace clwitness
