#pragma once

#include <chrono>
#include <string>

#include "tools/os/child.h"

namespace clwitness {

// Work that loads a driver. It runs in a new process of this program, where a crash or a hang can
// do no harm. A constant of this type at namespace scope registers it.
class Worker {
 public:
  // Turns a request into an answer. Both are any bytes.
  using Work = std::string (*)(const std::string& request);

  // The exit code after an exception. The output is then the exception's message.
  static constexpr int kThrew = 2;

  Worker(const char* name, Work work);

  // The result's output is the answer. What the driver prints goes to standard error.
  os::ChildResult run(const std::string& request, const os::EnvironmentChanges& changes = {},
                      std::chrono::milliseconds time_limit = os::kQueryTimeLimit) const;

  // The child's side of run(). Returns its exit code.
  static int serve(const std::string& name);

 private:
  const char* name_;
};

}  // namespace clwitness
