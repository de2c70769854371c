#include "tools/os/system.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "tools/os/posix/posix.h"

namespace clwitness::os {

const System kSystem = System::kMacos;

std::uint64_t host_clock_now() { return clock_gettime_nsec_np(CLOCK_UPTIME_RAW); }

// The kernel names a sender even for a key press: whichever process wrote to the terminal. So the
// terminal's own signals are taken to come from it while this process is in its foreground.
bool sent_by_process(const siginfo_t& signal) {
  constexpr std::array kOfTerminal{SIGINT, SIGQUIT, SIGTSTP, SIGWINCH, SIGINFO};
  constexpr std::array kOfKernel{SIGCHLD, SIGTTIN, SIGTTOU};
  const auto in_foreground = [](int stream) { return tcgetpgrp(stream) == getpgrp(); };
  if (std::ranges::count(kOfKernel, signal.si_signo) != 0) return false;
  return std::ranges::count(kOfTerminal, signal.si_signo) == 0 ||
         std::ranges::none_of(std::array{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
                              in_foreground);
}

// macOS has no such request.
void request_death_with_parent() {}

void forbid_core_dump() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

}  // namespace clwitness::os
