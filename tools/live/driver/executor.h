#pragma once

#include <filesystem>

#include "tools/live/driver/session.h"
#include "tools/trace/handshakes.h"

namespace clwitness::live {

struct Execution {
  std::uint64_t rounds = 0;
  // The enqueue calls that failed, by type and error.
  std::map<std::pair<CommandType, cl_int>, std::uint64_t> refusals;
};

// Makes the calls of a runnable plan, with one enqueue for each command. It writes each handshake
// to `log` at once, so that a crash later in the plan does not lose it.
Execution execute(Session& session, const Plan& plan, const Repetition& repetition,
                  const std::string& log);

std::vector<Handshake> logged_handshakes(const std::filesystem::path& log);

// How many commands execute() enqueues before the plan's first.
std::size_t setup_commands(const Plan& plan, const LiveDevice& device);

}  // namespace clwitness::live
