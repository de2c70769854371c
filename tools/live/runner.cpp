#include "tools/live/runner.h"

#include <fmt/core.h>

#include <fstream>

#include "tools/base/error.h"
#include "tools/base/text.h"
#include "tools/launch/attach.h"
#include "tools/launch/worker.h"
#include "tools/live/driver/handshake.h"
#include "tools/live/driver/speed.h"
#include "tools/live/job.h"
#include "tools/live/job_json.h"
#include "tools/live/probe/scheduling.h"
#include "tools/os/files.h"

namespace clwitness::live {
namespace {

namespace fs = std::filesystem;

// A plan may take this many times its expected time before the timeout starts to count.
constexpr int kSlowdownAllowed = 2;

Speed speed_of(const LiveDevice& device) {
  Session session(device);
  return measure_speed(session, session.create_queue({}), device);
}

HandshakeSetup handshake_of(const LiveDevice& device, const Speed& speed) {
  Session session(device);
  return find_handshake(session, session.create_queue({}), device, speed);
}

// Writes each handshake at once, so that a crash later in the plan does not lose it.
Execution execute_and_log(const Plan& plan, const Repetition& repetition, const LiveDevice& device,
                          const Speed& speed, const std::string& log_path) {
  std::ofstream log(log_path);
  return execute(plan, repetition, device, speed, [&](const Handshake& handshake) {
    log << handshake.command << ' ' << handshake.running_from << ' ' << handshake.running_until
        << " ;\n"
        << std::flush;
  });
}

std::vector<Handshake> logged_handshakes(const fs::path& log_path) {
  std::vector<Handshake> handshakes;
  std::ifstream log(log_path);
  Handshake next;
  for (char end = 0; log >> next.command >> next.running_from >> next.running_until >> end;) {
    handshakes.push_back(next);
  }
  return handshakes;
}

const Job<query_devices> kListDevices("list-devices");
const Job<speed_of> kSpeed("speed");
const Job<handshake_of> kFindHandshake("find-handshake");
const Job<measure_launch_cost> kLaunchCost("launch-cost");
const Job<shows_scheduling_fault> kScheduling("scheduling");
const Job<execute_and_log> kExecute("execute");

Run run_of(const os::ChildResult& child, Nanoseconds limit) {
  if (child.end.timed_out) {
    return {Run::Ending::kHung, fmt::format("hung, and was stopped after {}",
                                            duration_text(static_cast<double>(limit)))};
  }
  if (child.end.exit_code == Worker::kThrew && !child.output.empty()) {
    return {Run::Ending::kFailed, fmt::format("failed ({})", child.output)};
  }
  // A driver may also end the process with exit(), and with any status.
  if (!child.end.succeeded() || child.output.empty()) {
    return {Run::Ending::kCrashed, child.end.description()};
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
  const auto [run, devices] = kListDevices(*this, Recorder::kOff, 0);
  if (!devices.empty()) return devices;
  const std::string cause =
      run.finished() ? "no OpenCL device was found" : "listing the devices " + run.trouble;
  throw InputError(cause + "; see `clwitness doctor`");
}

JobResult<Speed> Runner::measure_speed(const LiveDevice& device) {
  return kSpeed(*this, Recorder::kOn, 0, device);
}

JobResult<HandshakeSetup> Runner::find_handshake(const LiveDevice& device, const Speed& speed) {
  return kFindHandshake(*this, Recorder::kOff, 0, device, speed);
}

JobResult<LaunchCost> Runner::measure_launch_cost(const LiveDevice& device) {
  return kLaunchCost(*this, Recorder::kOff, 0, device);
}

JobResult<bool> Runner::test_scheduling(const LiveDevice& device, std::size_t test) {
  return kScheduling(*this, Recorder::kOff, 0, device, test);
}

JobResult<Execution> Runner::run(const Plan& plan, const Repetition& repetition,
                                 const LiveDevice& device, const Speed& speed) {
  const fs::path log = directory_ / "handshakes";
  JobResult<Execution> result =
      kExecute(*this, Recorder::kOn, repetition.duration + kSlowdownAllowed * plan.expected_time(),
               plan, repetition, device, speed, log.string());
  if (result.run.trace) append_handshakes(*result.run.trace, logged_handshakes(log));
  return result;
}

}  // namespace clwitness::live
