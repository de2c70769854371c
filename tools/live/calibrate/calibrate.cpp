#include "tools/live/calibrate/calibrate.h"

#include <fmt/core.h>

#include <set>

#include "clwitness/v1/trace.pb.h"
#include "tools/base/text.h"
#include "tools/live/calibrate/known_work.h"
#include "tools/os/files.h"
#include "tools/os/system.h"
#include "tools/trace/chunk_index.h"
#include "tools/trace/reader.h"

namespace clwitness::live {
namespace {

// For the driver to start and to compile three small kernels.
constexpr Nanoseconds kCalibrationTimeout = 15 * kSecond;

void show_status(const std::string& text) {
  if (os::is_terminal(stderr)) std::fputs(("\r\x1b[K" + text).c_str(), stderr);
}

bool could_gain(const DurationRow& row) {
  constexpr double kCloseEnough = 0.02;
  const Total& total = row.total.all;
  return (trial_type(row.kind.type) == kNdRangeKernel || is_known_transfer(row.kind.type)) &&
         total.timed > total.isolated && total.wrong == 0 &&
         (total.why_unconfirmed() != Unconfirmed::kNone || total.excess() > kCloseEnough);
}

bool is_being_written(const std::filesystem::path& trace, int caller) try {
  InputFile file(trace);
  if (read_header(file).ending() == v1::ENDING_CLOSED) return false;
  const Process process = read_trace(trace).info.process;
  const auto pid = static_cast<int>(process.pid);
  return pid != caller && os::is_running(process.host, pid);
} catch (const std::exception&) {
  return false;
}

}  // namespace

bool needs_calibration(const RunVerdict& run) {
  return !run.from_tables && std::ranges::any_of(run.durations, could_gain);
}

std::string running_job(std::span<const std::filesystem::path> traces, int caller) {
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (os::environment_value(size).value_or("1") != "1") return "other ranks may still be running";
  }
  std::set<std::filesystem::path> directories;
  for (const auto& trace : traces)
    directories.insert(std::filesystem::absolute(trace).parent_path());
  std::error_code ignored;
  for (const std::filesystem::path& directory : directories) {
    for (const std::filesystem::path& file :
         std::filesystem::directory_iterator(directory, ignored)) {
      if (file.extension() == ".clwt" && is_being_written(file, caller)) {
        return fmt::format("the process that writes {} is still running", file.filename().string());
      }
    }
  }
  return "";
}

CalibrationOutcome calibrate(std::span<const std::filesystem::path> traces, const RunVerdict& run) {
  // Such a layer is part of the driver that the program saw.
  const std::string layers = os::environment_value("OPENCL_LAYERS").value_or("");
  for (const std::string& layer : run.other_layers) {
    if (layers.find(layer) != std::string::npos) continue;
    return {.obstacles = {
                fmt::format("the program ran under {}, which OPENCL_LAYERS lacks here", layer)}};
  }
  std::map<std::size_t, std::set<CommandType>> types;
  for (const DurationRow& row : run.durations) {
    const std::size_t device = run.devices[row.kind.device].beneath.value_or(row.kind.device);
    if (run.devices[device].device.api == Api::kOpenCl && row.total.all.timed > 0)
      types[device].insert(row.kind.type);
  }
  if (types.empty()) return {};

  Runner runner(std::filesystem::temp_directory_path(), kCalibrationTimeout);
  const std::vector<LiveDevice> here = runner.list_devices();
  CalibrationOutcome outcome;
  v1::Trials all;
  for (const auto& [index, used] : types) {
    const Device& device = run.devices[index].device;
    const auto same = std::ranges::find_if(here, [&](const LiveDevice& one) {
      const Device& other = one.identity;
      return std::tie(other.name, other.driver, other.platform) ==
             std::tie(device.name, device.driver, device.platform);
    });
    if (same == here.end()) {
      outcome.obstacles.push_back(
          fmt::format("this environment has no {} with the driver {}", device.name, device.driver));
      continue;
    }
    const bool out_of_order = std::ranges::any_of(run.durations, &DurationRow::out_of_order);
    show_status(fmt::format("calibrating {}...", printable(device.name.substr(0, 60))));
    const auto [job, trials] = time_known_work(runner, *same, used, out_of_order);
    show_status("");
    if (trials.devices().empty()) {
      outcome.obstacles.push_back(fmt::format("the test of {} {}", device.name, job.trouble));
    } else {
      outcome.calibrated.push_back(device.name);
    }
    all.MergeFrom(trials);
  }
  if (outcome.calibrated.empty()) return outcome;
  for (const std::filesystem::path& trace : traces) write_trials(calibration_file(trace), all);
  return outcome;
}

}  // namespace clwitness::live
