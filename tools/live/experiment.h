#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "tools/live/runner.h"
#include "tools/verdict/known_faults.h"
#include "tools/verdict/verdict.h"

namespace clwitness::live {

// One plan, run on one device and checked.
struct Experiment {
  LiveDevice device;
  Plan plan;  // as fitted to the device; empty if it never ran
  Deviations deviations;
  ChildRun run;  // its trace is set only if that was kept
  std::uint64_t rounds = 0;
  // Has one device, and no advice on the program, which is not the user's.
  FileVerdict verdict;
  bool kernels_calibrated = false;  // the driver also timed known kernels rightly
  std::size_t place = 0;            // of that device, among those of the joint verdict

  // A job beside the plan that does not finish shows nothing, either way.
  void note_side_test(std::string_view subject, const ChildRun& test);
};

struct TraceKeeping {
  std::filesystem::path directory;  // empty to discard the traces
  std::string_view prefix;          // of their names
};

// Measures the device's speed, fits the plan to it, runs that and checks the trace. It also
// calibrates if asked, or if the plan's handshakes do not work.
Experiment run_experiment(const Plan& plan, Deviations deviations, const Repetition& repetition,
                          const LiveDevice& device, const TraceKeeping& keeping, bool calibrate,
                          Runner& runner);

// Sets each experiment's place. A device whose run did not finish is never clean.
RunVerdict joint_verdict(std::span<Experiment> experiments, const KnownFaults& known);

// Turns "clean" into "inconclusive", for the device and for the run, and says why.
void withhold_clean(RunVerdict& run, std::size_t device, std::string reason);

}  // namespace clwitness::live
