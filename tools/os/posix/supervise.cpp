#include "tools/os/supervise.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tools/os/libuv.h"
#include "tools/os/posix/posix.h"

// libuv cannot start the program: it resets the signal settings that the program must inherit.
namespace clwitness::os {
namespace {

// Waiting for any earlier child has replaced it.
const bool kInheritedIgnoredChildren = [] {
  struct sigaction action {};
  sigaction(SIGCHLD, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}();

// Holds every signal back, for next() to take one at a time.
class HeldSignals {
 public:
  HeldSignals() {
    struct sigaction noting {};
    noting.sa_sigaction = [](int, siginfo_t* signal, void*) { latest_ = *signal; };
    noting.sa_flags = SA_SIGINFO;
    sigfillset(&noting.sa_mask);
    sigprocmask(SIG_BLOCK, &noting.sa_mask, &inherited_mask_);
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &noting, &inherited_[signal]);
    if (kInheritedIgnoredChildren) inherited_[SIGCHLD].sa_handler = SIG_IGN;
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  // What is pending was meant for the program. Ignoring a signal drops it.
  ~HeldSignals() {
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_IGN);
    release();
  }

  void release() const {
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &inherited_[signal], nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
  }

  static siginfo_t next() {
    sigset_t none{};
    sigemptyset(&none);
    sigsuspend(&none);
    return latest_;
  }

 private:
  static inline siginfo_t latest_{};
  std::array<struct sigaction, NSIG> inherited_{};
  sigset_t inherited_mask_{};
};

LaunchError launch_error(const std::string& program, int error) {
  return {program, std::strerror(error), error != ENOENT};
}

pid_t start_program(std::vector<std::string> command, const EnvironmentChanges& changes,
                    const HeldSignals& held) {
  // The pipe closes on a successful exec, and otherwise carries the reason.
  std::array<int, 2> ends{};
  checked(uv_pipe(ends.data(), 0, 0));
  const auto [from_child, to_parent] = ends;
  std::fflush(nullptr);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw launch_error(command.front(), errno);
  if (child == 0) {
    request_death_with_parent();
    if (getppid() != parent) raise(SIGKILL);
    held.release();
    const ScopedEnvironment environment(changes);
    execvp(command.front().c_str(), null_terminated(command).data());
    const int error = errno;
    _exit(write(to_parent, &error, sizeof error) > 0 ? 0 : 126);
  }
  close(to_parent);
  int error = 0;
  const bool failed = read(from_child, &error, sizeof error) == sizeof error;
  close(from_child);
  if (failed) {
    waitpid(child, nullptr, 0);
    throw launch_error(command.front(), error);
  }
  return child;
}

// The terminal signals the whole process group, except that a hang-up goes to the session's leader
// alone. A second Ctrl-C would cut the program's own clean-up short.
bool has_reached_program(const siginfo_t& signal, pid_t program) {
  if (sent_by_process(signal)) return signal.si_pid == program;
  if (signal.si_signo == SIGHUP && getsid(0) == getpid()) return false;
  if (signal.si_signo == SIGALRM) return false;
  return signal.si_signo == SIGCHLD || getpgid(program) == getpgrp();
}

void take_default_action(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  std::signal(signal, SIG_DFL);
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigset_t mask{};
  sigprocmask(SIG_UNBLOCK, &only, &mask);
  raise(signal);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  sigaction(signal, &action, nullptr);
}

}  // namespace

ProcessEnd supervise(const std::vector<std::string>& command, const EnvironmentChanges& changes) {
  const HeldSignals held;
  const pid_t program = start_program(command, changes, held);
  bool program_stopped = false;
  int stop_signal = 0;
  for (;;) {
    const siginfo_t signal = HeldSignals::next();
    const int number = signal.si_signo;
    if (!has_reached_program(signal, program)) kill(program, number);
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) stop_signal = number;
    if (number == SIGCONT) stop_signal = 0;

    for (int status = 0; waitpid(program, &status, WNOHANG | WUNTRACED | WCONTINUED) == program;) {
      if (WIFEXITED(status)) return {.exit_code = WEXITSTATUS(status)};
      if (WIFSIGNALED(status)) return {.signal = WTERMSIG(status)};
      program_stopped = WIFSTOPPED(status);
    }
    // A shell takes the terminal back only when its own child stops.
    if (program_stopped && stop_signal != 0) take_default_action(std::exchange(stop_signal, 0));
  }
}

int imitate(const ProcessEnd& end) {
  if (end.signal == 0) return end.exit_code;
  std::fflush(nullptr);
  // A core dump of this process would replace the program's.
  forbid_core_dump();
  take_default_action(end.signal);
  return 128 + end.signal;
}

}  // namespace clwitness::os
