#include "tools/launch/supervise.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

namespace clwitness {
namespace {

// Holds every signal back, for sigwaitinfo to take.
class HeldSignals {
 public:
  HeldSignals() {
    sigfillset(&all_);
    sigprocmask(SIG_BLOCK, &all_, &inherited_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  // What is pending was meant for the program.
  ~HeldSignals() {
    const timespec no_wait{};
    while (sigtimedwait(&all_, nullptr, &no_wait) > 0) {
    }
    release();
  }

  void release() const { sigprocmask(SIG_SETMASK, &inherited_, nullptr); }

  siginfo_t next() const {
    siginfo_t signal{};
    while (sigwaitinfo(&all_, &signal) < 0) {
    }
    return signal;
  }

 private:
  sigset_t all_{};
  sigset_t inherited_{};
};

pid_t start_program(std::vector<std::string> command, const EnvironmentChanges& changes,
                    const HeldSignals& held) {
  // The pipe closes on a successful exec, and otherwise carries the reason.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw LaunchError(command.front(), errno);
  const auto [from_child, to_parent] = ends;
  const pid_t child = fork_dependent_child();
  if (child == 0) {
    apply_environment(changes);
    std::vector<char*> arguments(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
    held.release();
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    _exit(write(to_parent, &error, sizeof error) > 0 ? 0 : 126);
  }
  close(to_parent);
  int error = 0;
  const bool failed = read(from_child, &error, sizeof error) == sizeof error;
  close(from_child);
  if (failed) {
    waitpid(child, nullptr, 0);
    throw LaunchError(command.front(), error);
  }
  return child;
}

// The terminal signals the whole process group, except that a hang-up goes to the session's leader
// alone. A second Ctrl-C would cut the program's own clean-up short.
bool has_reached_program(const siginfo_t& signal, pid_t program) {
  if (signal.si_code <= SI_USER) return signal.si_pid == program;
  if (signal.si_signo == SIGHUP && getsid(0) == getpid()) return false;
  if (signal.si_signo == SIGALRM) return false;
  return signal.si_signo == SIGCHLD || getpgid(program) == getpgrp();
}

void take_default_action(int signal) {
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigset_t before{};
  std::signal(signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &only, &before);
  raise(signal);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

LaunchError::LaunchError(const std::string& program, int error)
    : std::runtime_error(fmt::format("cannot run '{}': {}", program, std::strerror(error))),
      exit_code(error == ENOENT ? 127 : 126) {}

ProcessEnd supervise(const std::vector<std::string>& command, const EnvironmentChanges& changes) {
  const HeldSignals held;
  const pid_t program = start_program(command, changes, held);
  bool program_stopped = false;
  int stop_signal = 0;
  for (;;) {
    const siginfo_t signal = held.next();
    const int number = signal.si_signo;
    if (!has_reached_program(signal, program)) kill(program, number);
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) stop_signal = number;
    if (number == SIGCONT) stop_signal = 0;

    for (int status = 0; waitpid(program, &status, WNOHANG | WUNTRACED | WCONTINUED) == program;) {
      if (WIFEXITED(status) || WIFSIGNALED(status)) return ProcessEnd::from_wait_status(status);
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
  prctl(PR_SET_DUMPABLE, 0);
  take_default_action(end.signal);
  return 128 + end.signal;
}

}  // namespace clwitness
