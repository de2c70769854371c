#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <string>

#include "tools/launch/environment.h"
#include "tools/os/child.h"

namespace clwitness {

using os::ProcessEnd;

struct ChildResult {
  ProcessEnd end;
  std::string answer;  // what the function returned; after an exception (exit code 2), its message
};

// Runs `work` in a forked child, where a driver that crashes or hangs can do no harm. The child
// leaves through exit(), and its standard output goes to standard error. No other thread may be
// running.
ChildResult run_in_child(const std::function<std::string()>& work,
                         const EnvironmentChanges& changes, std::chrono::milliseconds time_limit);

// Long enough for a driver to start on a busy machine.
inline constexpr std::chrono::seconds kQueryTimeLimit{60};

// What a shell command prints on standard output.
std::string output_of(const std::string& command);

// Like fork(), but the child is killed when this process dies, and a failure throws.
pid_t fork_dependent_child();

}  // namespace clwitness
