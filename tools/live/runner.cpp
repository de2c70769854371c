#include "tools/live/runner.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/launch/attach.h"
#include "tools/launch/child.h"
#include "tools/live/calibration.h"

// A child's answer comes back as JSON.
namespace clwitness {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, name, vendor, version, driver, platform,
                                   platform_version)
}

namespace clwitness::live {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveDevice, platform_index, device_index, identity, features,
                                   max_work_group, max_local_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Speed, ns_per_iteration, ns_per_work_item)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Refusal, count, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Execution, rounds, refusals)

namespace {

// A plan may take this many times its expected time before the timeout starts to count.
constexpr int kSlowdownAllowed = 2;

template <typename Value>
std::string to_answer(const Value& value) {
  return nlohmann::json(value).dump();
}

template <typename Value>
Value from_answer(const Run& run) {
  return run.finished() ? nlohmann::json::parse(run.answer).get<Value>() : Value{};
}

Run run_of(const ChildResult& child, Nanoseconds limit) {
  if (child.end.timed_out) {
    return {Run::Ending::kHung, fmt::format("hung, and was stopped after {}",
                                            duration_text(static_cast<double>(limit)))};
  }
  if (child.end.exit_code == 2 && !child.answer.empty()) {
    return {Run::Ending::kFailed, fmt::format("failed ({})", child.answer)};
  }
  // A driver may also end the process with exit(), and with any status.
  if (!child.end.succeeded() || child.answer.empty()) {
    return {Run::Ending::kCrashed, child.end.description()};
  }
  return {.answer = child.answer};
}

// A loader cuts OCL_ICD_FILENAMES up in place, and the shim can piece together only the list that
// the process was started with. A child is merely forked, so that list must stay as it is.
EnvironmentChanges child_environment(const std::filesystem::path& output) {
  const std::optional<IcdLoader> loader = default_loader();
  const Attach way = loader && !loader->has_layers ? Attach::kIcd : Attach::kAuto;
  EnvironmentChanges changes = attach_environment(output, way, loader);
  changes["CLWITNESS_SAMPLE"] = std::nullopt;
  std::erase_if(
      changes, [](const auto& change) { return environment_value(change.first) == change.second; });
  return changes;
}

}  // namespace

Runner::Runner(const std::filesystem::path& parent, Nanoseconds timeout) : timeout_(timeout) {
  find_layer_library();
  std::error_code error;
  made_parent_ = std::filesystem::create_directories(parent, error);
  std::string name = parent / "clwitness-running-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("cannot write traces to '{}': {}", parent.string(),
                                 error ? error.message() : std::strerror(errno)));
  }
  directory_ = name;
  environment_ = child_environment(directory_);
}

Runner::~Runner() {
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
  // This fails, as it should, once a trace has been kept there.
  if (made_parent_) std::filesystem::remove(directory_.parent_path(), ignored);
}

std::vector<LiveDevice> Runner::list_devices() {
  const Run run = in_child([] { return to_answer(query_devices()); }, 0);
  auto devices = from_answer<std::vector<LiveDevice>>(run);
  if (!devices.empty()) return devices;
  const std::string cause =
      run.finished() ? "no OpenCL device was found" : "listing the devices " + run.trouble;
  throw InputError(cause + "; see `clwitness doctor`");
}

Calibration Runner::calibrate(const LiveDevice& device) {
  const Run run = in_child([&] { return to_answer(measure_speed(device)); }, 0);
  return {run, from_answer<Speed>(run)};
}

PlanRun Runner::run(const Plan& plan, const Repetition& repetition, const LiveDevice& device,
                    const Speed& speed) {
  const Run run = in_child([&] { return to_answer(execute(plan, repetition, device, speed)); },
                           repetition.duration + kSlowdownAllowed * plan.expected_time());
  return {run, from_answer<Execution>(run)};
}

Run Runner::in_child(const std::function<std::string()>& work, Nanoseconds planned) {
  for (const std::filesystem::path& trace : traces()) std::filesystem::remove(trace);
  const Nanoseconds limit = planned + timeout_;
  const auto start = std::chrono::steady_clock::now();
  Run run = run_of(
      run_in_child(work, environment_, std::chrono::milliseconds(limit / kMillisecond)), limit);
  run.elapsed = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  if (const std::vector<std::filesystem::path> found = traces(); !found.empty())
    run.trace = found[0];
  return run;
}

std::vector<std::filesystem::path> Runner::traces() const {
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(directory_)) {
    if (entry.path().extension() == ".clwt") found.push_back(entry.path());
  }
  return found;
}

}  // namespace clwitness::live
