#pragma once

#include <cstdint>
#include <map>

#include "tools/live/live_device.h"
#include "tools/live/plan.h"
#include "tools/live/synthetic_kernels.h"

namespace clwitness::live {

struct Refusal {
  std::uint64_t count = 0;
  std::int32_t error = 0;  // the latest
};

struct Execution {
  std::uint64_t rounds = 0;
  std::map<CommandType, Refusal> refusals;  // enqueue calls that failed
};

// Makes the calls of a runnable plan, with one enqueue for each command. Calls OpenCL.
Execution execute(const Plan& plan, const Repetition& repetition, const LiveDevice& device,
                  const Speed& speed);

}  // namespace clwitness::live
