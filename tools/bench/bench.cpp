#include "tools/bench/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <cmath>

#include "tools/base/error.h"
#include "tools/base/progress.h"
#include "tools/base/text.h"
#include "tools/bench/capture_reader.h"

namespace clwitness::bench {
namespace {

// No measurement of a long kernel takes more.
constexpr int kMostLongLaunches = 24;
constexpr std::size_t kProcesses = 3;
constexpr double kLongLaunch = 50 * live::kMillisecond;  // gets only one

Sizes parse_local_size(const std::string& text) {
  if (text.empty() || text == "auto") return {};
  std::vector<std::string> parts;
  Sizes sizes;
  for (const std::string& part : boost::split(parts, text, boost::is_any_of("x,"))) {
    std::uint32_t size = 0;
    const char* end = part.data() + part.size();
    if (std::from_chars(part.data(), end, size).ptr != end || size == 0 || parts.size() > 3) {
      throw InputError("--local takes `auto`, or a size such as 256 or 16x16, not " + text);
    }
    sizes.push_back(size);
  }
  return sizes;
}

std::vector<std::filesystem::path> find_captures(const std::vector<std::string>& paths) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path path : paths) {
    std::error_code ignored;
    const auto found = is_directory(path, ignored) ? captures_in(path) : std::vector{path};
    if (found.empty()) {
      throw InputError(path.string() +
                       ": the directory holds no *.clwc file; see `clwitness run --capture`");
    }
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

BenchedCapture outline_of(const std::filesystem::path& file) {
  const Capture capture = read_capture(file);
  const auto is_changed = [](const Capture::Memory& memory) { return !memory.after().empty(); };
  const auto is_local = [](const Capture::Argument& argument) {
    return argument.size() != 0 && argument.value().empty();
  };
  constexpr std::uint64_t kHour = 3600 * live::kSecond;
  return {.file = file,
          .kernel = valid_utf8(capture.kernel()),
          .program = capture.program(),
          .global = Sizes(capture.global_size().begin(), capture.global_size().end()),
          .local = Sizes(capture.local_size().begin(), capture.local_size().end()),
          .wait = static_cast<live::Nanoseconds>(std::min(capture.wait_ns(), kHour)),
          .refusal = valid_utf8(capture.refusal()),
          .changes_memory = std::ranges::any_of(capture.memory(), is_changed),
          .takes_local_memory = std::ranges::any_of(capture.arguments(), is_local)};
}

Trial run_trial(live::Runner& runner, const BenchedCapture& capture, const live::LiveDevice& device,
                const Sizes& local, Output worst = Output::kDiffers) {
  if (!local.empty() && local.size() != capture.global.size()) {
    return {local, {}, "has " + counted(capture.global.size(), "dimension") + ", unlike --local"};
  }
  const auto [run, measured] = measure(runner, device, kMostLongLaunches * capture.wait,
                                       capture.file.string(), local, worst);
  const bool changed = run.finished() && measured.output > worst;
  return {local, measured, changed ? "changes the output" : valid_utf8(run.trouble)};
}

// Where memory lands differs between processes, and moves the time by more than one's own error.
Trial median_of_processes(live::Runner& runner, const BenchedCapture& capture,
                          const live::LiveDevice& device, const Sizes& local) {
  std::vector<Trial> trials;
  Output worst = Output::kSame;
  while (trials.size() < kProcesses) {
    const Trial& trial = trials.emplace_back(run_trial(runner, capture, device, local));
    if (!trial.trouble.empty() || trial.measured.launch > kLongLaunch) return trial;
    worst = std::max(worst, trial.measured.output);
  }
  std::ranges::sort(trials, {}, [](const Trial& trial) { return trial.measured.launch; });
  Trial median = trials[kProcesses / 2];
  const double range = trials.back().measured.launch - trials.front().measured.launch;
  median.measured.error = std::max(median.measured.error, range / 2);
  median.measured.output = worst;
  return median;
}

void try_other_sizes(live::Runner& runner, const BenchedCapture& capture,
                     const live::LiveDevice& device, DeviceTrials& trials) {
  Trial& first = trials.first;
  // The captured size may be more than this device allows. No other trouble is worth more trials.
  const bool ran = first.trouble.empty();
  if (!ran && first.trouble.find("CL_INVALID_WORK_") == std::string::npos) return;
  const std::uint64_t most = ran ? first.measured.most_items : device.max_work_group;
  if (most == 0) trials.untried = "its source fixes the size";
  if (first.measured.output == Output::kDiffers) trials.untried = "its output cannot be checked";
  if (!trials.untried.empty()) return;
  const Sizes most_each(device.max_local_size.begin(), device.max_local_size.end());
  for (const Sizes& local : local_sizes_to_try(capture.global, most, most_each)) {
    if (local == first.local) continue;
    trials.others.push_back(
        run_trial(runner, capture, device, local, ran ? first.measured.output : Output::kClose));
  }
  const auto stand_in = std::ranges::find(trials.others, "", &Trial::trouble);
  if (!ran && stand_in != trials.others.end()) std::swap(first, *stand_in);
}

double time_to_rank(const DeviceTrials& trials) {
  return trials.first.trouble.empty() ? trials.first.measured.launch : INFINITY;
}

}  // namespace

BenchResult run_bench(const BenchOptions& options) {
  const Sizes asked = parse_local_size(options.local);
  validate_reproducer(options.reproducer);
  BenchResult result;
  for (const auto& file : find_captures(options.paths)) result.captures.push_back(outline_of(file));

  live::Runner runner(std::filesystem::temp_directory_path(), options.timeout);
  result.devices = live::chosen_devices(runner.list_devices(), options.devices);
  for (live::LiveDevice& device : result.devices) {
    if (runner.measure_speed(device).finished()) runner.find_handshake(device);
  }
  Progress progress("timing", result.captures.size() * result.devices.size());
  for (BenchedCapture& capture : result.captures) {
    for (std::size_t i = 0; i < result.devices.size() && capture.refusal.empty(); ++i) {
      const live::LiveDevice& device = result.devices[i];
      const Sizes& local = asked.empty() ? capture.local : asked;
      DeviceTrials& trials = capture.devices.emplace_back(
          DeviceTrials{i, median_of_processes(runner, capture, device, local)});
      if (options.local == "auto") try_other_sizes(runner, capture, device, trials);
      progress.advance(1);
    }
    std::ranges::stable_sort(capture.devices, {}, time_to_rank);
  }
  std::ranges::stable_sort(result.captures, std::greater(), [](const BenchedCapture& capture) {
    return capture.was_timed() ? time_to_rank(capture.devices.front()) : -INFINITY;
  });
  if (!options.reproducer.empty()) result.reproducer = write_reproducer(options.reproducer, result);
  return result;
}

}  // namespace clwitness::bench
