#include "tools/live/runner.h"

#include <fmt/core.h>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/launch/attach.h"
#include "tools/live/driver/handshake.h"
#include "tools/live/driver/speed.h"
#include "tools/live/job.h"
#include "tools/os/files.h"

namespace clwitness::live {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Execution, rounds, refusals)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Repetition, rounds, duration)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanQueue, in_order)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanMemory, kind, flags, extent, pixel_bytes)

auto action_fields(auto& action) {
  auto& [kind, type, queue, events, memory, extent, local_size, blocking, handshake, flags,
         duration, id] = action;
  return std::tie(kind, type, queue, events, memory, extent, local_size, blocking, handshake, flags,
                  duration, id);
}

// Packed, since a tree of objects for the longest plan would take hundreds of megabytes.
void to_json(nlohmann::json& json, const Action& action) {
  json = nlohmann::json::binary(nlohmann::json::to_cbor(action_fields(action)));
}

void from_json(const nlohmann::json& json, Action& action) {
  // As text, because libc++ has no character traits for unsigned bytes.
  const auto& bytes = json.get_binary();
  const nlohmann::json values = nlohmann::json::from_cbor(std::string(bytes.begin(), bytes.end()));
  auto value = values.begin();
  std::apply([&](auto&... field) { ((value++)->get_to(field), ...); }, action_fields(action));
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, queues, memory, actions)

namespace {

namespace fs = std::filesystem;

// A plan may take this many times its expected time before the timeout starts to count.
constexpr int kSlowdownAllowed = 2;

const Worker kListDevices("list-devices",
                          [](const std::string&) { return packed(query_devices()); });
// The first job on a device is recorded, so that a driver which hangs or crashes shows where.
const Job<measure_speed> kSpeed("speed", Recorder::kOn);
const Job<find_handshake> kFindHandshake("find-handshake");
const Job<execute> kExecute("execute", Recorder::kOn);

ChildRun run_of(const os::ChildResult& child, Nanoseconds limit) {
  if (child.end.timed_out) {
    return {ChildRun::Ending::kHung,
            fmt::format("hung, and was stopped after {}", duration_text(limit))};
  }
  if (child.end.exit_code == Worker::kThrew && !child.output.empty()) {
    return {ChildRun::Ending::kFailed, fmt::format("failed ({})", child.output)};
  }
  // A driver may also end the process with exit(), and with any status.
  if (!child.end.succeeded() || child.output.empty()) {
    return {ChildRun::Ending::kCrashed, child.end.description()};
  }
  return {};
}

os::EnvironmentChanges child_environment(const fs::path& output, Recorder recorder) {
  os::EnvironmentChanges changes =
      recorder == Recorder::kOn ? attach_environment(output) : detach_environment(output);
  // Each would leave commands out of the trace, or change how they run.
  for (const char* setting : {"CLWITNESS_SAMPLE", "CLWITNESS_KEEP_LAST", "CLWITNESS_SERIALIZE",
                              "CLWITNESS_REPAIR", "CLWITNESS_CAPTURE"}) {
    changes.try_emplace(setting);
  }
  changes["CLWITNESS_BUDGET"] = "unlimited";
  return changes;
}

}  // namespace

Runner::Runner(const fs::path& parent, Nanoseconds timeout) : timeout_(timeout) {
  find_layer_library();
  std::error_code error;
  made_parent_ = fs::create_directories(parent, error);
  try {
    directory_ = os::make_unique_directory(parent, "clwitness-running-");
  } catch (const os::Error& failure) {
    throw InputError(fmt::format("cannot write traces to '{}': {}", parent.string(),
                                 error ? error.message() : failure.what()));
  }
}

Runner::~Runner() {
  std::error_code ignored;
  fs::remove_all(directory_, ignored);
  // This fails, as it should, once a trace has been kept there.
  if (made_parent_) fs::remove(directory_.parent_path(), ignored);
}

JobResult<std::string> Runner::in_child(const Worker& job, Recorder recorder, Nanoseconds planned,
                                        const std::string& request) {
  for (const fs::directory_entry& entry : fs::directory_iterator(directory_)) {
    if (entry.is_regular_file()) fs::remove(entry);
  }
  const Nanoseconds limit = planned + timeout_;
  const auto start = std::chrono::steady_clock::now();
  const os::ChildResult child = job.run(request, child_environment(directory_, recorder),
                                        std::chrono::milliseconds(limit / kMillisecond));
  JobResult<std::string> result = {run_of(child, limit), child.output};
  result.run.elapsed = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  for (const fs::path& file : fs::directory_iterator(directory_)) {
    if (file.extension() == ".clwt") result.run.trace = file;
  }
  return result;
}

std::vector<LiveDevice> Runner::list_devices() {
  const auto [run, bytes] = in_child(kListDevices, Recorder::kOff, 0, "");
  std::vector<LiveDevice> devices;
  if (run.finished()) nlohmann::json::from_cbor(bytes).get_to(devices);
  if (!devices.empty()) return devices;
  const std::string cause =
      run.finished() ? "no OpenCL device was found" : "listing the devices " + run.trouble;
  throw InputError(cause + "; see `clwitness doctor`");
}

ChildRun Runner::measure_speed(LiveDevice& device) {
  const auto [run, speed] = kSpeed(*this, device, 0);
  device.speed = speed;
  return run;
}

ChildRun Runner::find_handshake(LiveDevice& device) {
  const auto [run, setup] = kFindHandshake(*this, device, 0);
  device.handshake = setup;
  return run;
}

JobResult<Execution> Runner::run(const Plan& plan, const Repetition& repetition,
                                 const LiveDevice& device) {
  const fs::path log = directory_ / "handshakes";
  const Nanoseconds planned = repetition.duration + kSlowdownAllowed * plan.expected_time();
  JobResult<Execution> result = kExecute(*this, device, planned, plan, repetition, log.string());
  if (result.run.trace) append_handshakes(*result.run.trace, logged_handshakes(log));
  return result;
}

}  // namespace clwitness::live
