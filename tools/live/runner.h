#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/launch/worker.h"
#include "tools/live/driver/executor.h"
#include "tools/os/interruption.h"

namespace clwitness::live {

// What became of one child process.
struct ChildRun {
  enum class Ending : std::uint8_t { kFinished, kHung, kCrashed, kFailed };

  Ending ending = Ending::kFinished;
  std::string trouble;  // completes "The run ...", unless it finished
  std::optional<std::filesystem::path> trace;
  Nanoseconds elapsed = 0;

  bool finished() const { return ending == Ending::kFinished; }
};

template <typename Answer>
struct JobResult {
  ChildRun run;
  Answer answer = {};  // blank unless the run finished
};

// Recording adds events, which makes launches dearer.
enum class Recorder : std::uint8_t { kOn, kOff };

// Does all that calls OpenCL, each job in a new child process.
// A trace lasts until the next job, unless it is moved away.
class Runner {
 public:
  // Works in a directory of its own inside `parent`. A job may take `timeout` longer than planned.
  Runner(const std::filesystem::path& parent, Nanoseconds timeout);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // Finding none is an InputError.
  std::vector<LiveDevice> list_devices();
  // These two fill in the device's speed, and then how its handshakes work.
  ChildRun measure_speed(LiveDevice& device);
  ChildRun find_handshake(LiveDevice& device);
  JobResult<Execution> run(const Plan& plan, const Repetition& repetition,
                           const LiveDevice& device);

  // What a job writes there lasts until the next.
  const std::filesystem::path& directory() const { return directory_; }

  // For Job, in job.h.
  JobResult<std::string> in_child(const Worker& job, Recorder recorder, Nanoseconds planned,
                                  const std::string& request);

 private:
  os::DeferredInterruption interruption_;  // until the directory is gone
  std::filesystem::path directory_;
  bool made_parent_ = false;
  Nanoseconds timeout_;
};

}  // namespace clwitness::live
