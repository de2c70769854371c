#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "tools/os/child.h"

namespace clwitness::os {

// The program could not be started.
struct LaunchError : std::runtime_error {
  LaunchError(const std::string& program, const std::string& reason, bool exists)
      : std::runtime_error("cannot run '" + program + "': " + reason),
        exit_code(exists ? 126 : 127) {}

  int exit_code;  // as from a shell
};

// Runs a program as if it had been started in place of this process: it has the same streams, gets
// the signals, and does not outlive it.
ProcessEnd supervise(const std::vector<std::string>& command, const EnvironmentChanges& changes);

// Dies by the signal that killed the program, or else returns the program's exit code.
int imitate(const ProcessEnd& end);

}  // namespace clwitness::os
