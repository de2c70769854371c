#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "tools/live/plan/deviations.h"
#include "tools/live/runner.h"
#include "tools/verdict/known_faults.h"
#include "tools/verdict/verdict.h"

namespace clwitness::live {

// One plan, run on one device and checked.
struct Experiment {
  LiveDevice device;
  Speed speed;
  Plan plan;  // as fitted to the device; empty if it never ran
  Deviations deviations;
  Run run;  // its trace is set only if that was kept
  std::uint64_t rounds = 0;
  // Has one device, and no advice on the program, which is not the user's.
  FileVerdict verdict;

  // The answer of a job beside the plan. One that does not finish shows nothing, either way.
  template <typename Answer>
  Answer side_test(std::string_view subject, const JobResult<Answer>& job) {
    if (!job.run.finished()) {
      deviations.changes.insert("The test of " + std::string(subject) + " " + job.run.trouble +
                                ".");
    }
    return job.answer;
  }
};

struct TraceKeeping {
  std::filesystem::path directory;  // empty to discard the traces
  std::string_view prefix;          // of their names
};

// Calibrates the device, fits the plan to it, runs that and checks the trace.
Experiment run_experiment(const Plan& plan, Deviations deviations, const Repetition& repetition,
                          const LiveDevice& device, const TraceKeeping& keeping, Runner& runner);

struct JointVerdict {
  RunVerdict run;
  std::vector<std::size_t> devices;  // for each experiment, an index into run.devices
};

// A device whose run did not finish is never clean.
JointVerdict joint_verdict(std::span<const Experiment> experiments, const KnownFaults& known);

// Turns "clean" into "inconclusive", for the device and for the run, and says why.
void withhold_clean(RunVerdict& run, std::size_t device, std::string reason);

}  // namespace clwitness::live
