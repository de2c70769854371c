#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/base/interruption.h"
#include "tools/launch/environment.h"
#include "tools/live/executor.h"

namespace clwitness::live {

// What became of one child process.
struct Run {
  enum class Ending : std::uint8_t { kFinished, kHung, kCrashed, kFailed };

  Ending ending = Ending::kFinished;
  std::string trouble;  // completes "The run ...", unless it finished
  std::optional<std::filesystem::path> trace;
  std::string answer;
  Nanoseconds elapsed = 0;

  bool finished() const { return ending == Ending::kFinished; }
};

struct Calibration {
  Run run;
  Speed speed;
};

struct PlanRun {
  Run run;
  Execution execution;
};

// Does all that calls OpenCL, each time in a new child process under the layer. A trace lasts until
// the next run, unless it is moved away.
class Runner {
 public:
  // Works in a directory of its own inside `parent`. A run may take `timeout` longer than planned.
  Runner(const std::filesystem::path& parent, Nanoseconds timeout);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  // Finding none is an InputError.
  std::vector<LiveDevice> list_devices();
  Calibration calibrate(const LiveDevice& device);
  PlanRun run(const Plan& plan, const Repetition& repetition, const LiveDevice& device,
              const Speed& speed);

 private:
  Run in_child(const std::function<std::string()>& work, Nanoseconds planned);
  std::vector<std::filesystem::path> traces() const;

  DeferredInterruption interruption_;  // until the directory is gone
  std::filesystem::path directory_;
  bool made_parent_ = false;
  Nanoseconds timeout_;
  EnvironmentChanges environment_;
};

}  // namespace clwitness::live
