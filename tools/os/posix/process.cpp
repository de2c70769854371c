#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "tools/os/child.h"
#include "tools/os/libuv.h"
#include "tools/os/system.h"

namespace clwitness::os {

const char kListSeparator = ':';

std::string error_text(int libuv_error) { return std::strerror(-libuv_error); }

std::string ProcessEnd::description() const {
  if (timed_out) return "timed out";
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with status {}", exit_code);
}

// Writing to the placeholder fails as it would have, and a program finds the stream closed.
void prepare_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

void survive_failed_writes() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::FILE* take_standard_output() {
  std::FILE* taken = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  if (taken == nullptr) throw Error(std::strerror(errno));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return taken;
}

// An orphan gets a new parent.
void end_with_parent() {
  std::thread([parent = getppid()] {
    while (getppid() == parent) std::this_thread::sleep_for(std::chrono::milliseconds(250));
    raise(SIGKILL);
  }).detach();
}

}  // namespace clwitness::os
