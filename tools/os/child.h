#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "tools/os/environment.h"
#include "tools/os/error.h"

namespace clwitness::os {

// How a process ended.
struct ProcessEnd {
  int exit_code = 0;  // on Windows, a crash gives the code of its exception
  int signal = 0;     // the one that killed it, or 0
  bool timed_out = false;

  bool succeeded() const { return exit_code == 0 && signal == 0 && !timed_out; }

  // "exited with status 3", "was killed by signal 11 (Segmentation fault)" or "timed out".
  std::string description() const;
};

// Long enough for a driver to start on a busy machine.
inline constexpr std::chrono::seconds kQueryTimeLimit{60};

struct ChildRequest {
  std::vector<std::string> command;  // the program is looked up in PATH
  EnvironmentChanges environment;
  std::string input;
  std::chrono::milliseconds time_limit = kQueryTimeLimit;
  bool shows_errors = false;  // otherwise its standard error is dropped
  // A user's program: the output is only the end of both its streams, and what it started is killed
  // with it.
  bool is_foreign = false;
};

struct ChildResult {
  ProcessEnd end;
  std::string output;
};

// Runs a program to its end, or kills it at the time limit. Throws Error when it cannot start, and
// when a DeferredInterruption is pending.
ChildResult run_child(const ChildRequest& request);

// For a child: returns a stream to what was its standard output, and sends whatever else is printed
// there, as by a driver, to standard error.
std::FILE* take_standard_output();

// For a child: ends it when its parent is killed.
void end_with_parent();

}  // namespace clwitness::os
