#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "tools/launch/child.h"
#include "tools/launch/environment.h"

namespace clwitness {

// The program could not be started.
struct LaunchError : std::runtime_error {
  LaunchError(const std::string& program, int error);

  int exit_code;  // as from a shell: 127 when it was not found, otherwise 126
};

// Runs a program with this process's streams, and passes signals on to it until it ends.
ProcessEnd supervise(const std::vector<std::string>& command, const EnvironmentChanges& changes);

// Dies by the signal that killed the program, or else returns the program's exit code.
int imitate(const ProcessEnd& end);

}  // namespace clwitness
