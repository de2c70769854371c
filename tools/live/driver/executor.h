#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "tools/live/driver/live_device.h"
#include "tools/live/driver/synthetic_kernels.h"
#include "tools/live/plan/plan.h"
#include "tools/trace/handshakes.h"

namespace clwitness::live {

struct Refusal {
  std::uint64_t count = 0;
  std::int32_t error = 0;  // the latest
};

struct Execution {
  std::uint64_t rounds = 0;
  std::map<CommandType, Refusal> refusals;  // enqueue calls that failed
};

using HandshakeSink = std::function<void(const Handshake&)>;

// Makes the calls of a runnable plan, with one enqueue for each command. Calls OpenCL.
Execution execute(const Plan& plan, const Repetition& repetition, const LiveDevice& device,
                  const Speed& speed, const HandshakeSink& on_handshake);

// How many commands that enqueues before the plan's first.
std::size_t setup_commands(const Plan& plan, const LiveDevice& device);

}  // namespace clwitness::live
