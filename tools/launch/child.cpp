#include "tools/launch/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "tools/base/interruption.h"

namespace clwitness {
namespace {

[[noreturn]] void answer_and_exit(const std::function<std::string()>& work, int pipe) {
  int exit_code = 0;
  std::string answer;
  try {
    answer = work();
  } catch (const std::exception& error) {
    answer = error.what();
    exit_code = 2;
  }
  for (std::string_view rest = answer; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) rest.remove_prefix(written);
  }
  std::exit(exit_code);
}

// Waits briefly for more of the answer. Returns whether there was any.
bool read_more_answer(int pipe, std::string& answer, int patience_ms) {
  pollfd readable{.fd = pipe, .events = POLLIN};
  if (poll(&readable, 1, patience_ms) <= 0) return false;
  std::array<char, 65536> block{};
  const ssize_t size = read(pipe, block.data(), block.size());
  if (size > 0) answer.append(block.data(), size);
  return size > 0;
}

}  // namespace

pid_t fork_dependent_child() {
  std::fflush(nullptr);
  // While SIGCHLD is ignored there is no status to wait for. The child keeps what was inherited.
  const auto inherited = std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    std::signal(SIGCHLD, inherited);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) raise(SIGKILL);
  }
  return child;
}

ChildResult run_in_child(const std::function<std::string()>& work,
                         const EnvironmentChanges& changes, std::chrono::milliseconds time_limit) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  const auto [from_child, to_parent] = ends;
  const pid_t child = fork_dependent_child();
  if (child == 0) {
    DeferredInterruption::stop_deferring();
    close(from_child);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    apply_environment(changes);
    answer_and_exit(work, to_parent);
  }

  // The pipe's end says nothing about the child's: a driver's helper process may hold it open.
  constexpr int kPatienceMs = 5;
  const auto deadline = std::chrono::steady_clock::now() + time_limit;
  ChildResult result;
  int status = 0;
  bool killed = false;
  while (waitpid(child, &status, WNOHANG) == 0) {
    read_more_answer(from_child, result.answer, kPatienceMs);
    const bool over =
        std::chrono::steady_clock::now() > deadline || DeferredInterruption::pending();
    if (over && !killed) killed = kill(child, SIGKILL) == 0;
  }
  while (read_more_answer(from_child, result.answer, 0)) {
  }
  close(from_child);
  close(to_parent);
  if (DeferredInterruption::pending()) throw std::runtime_error("interrupted");
  result.end = WIFSIGNALED(status) ? ProcessEnd{.signal = WTERMSIG(status)}
                                   : ProcessEnd{.exit_code = WEXITSTATUS(status)};
  result.end.timed_out = killed && result.end.signal == SIGKILL;
  return result;
}

std::string output_of(const std::string& command) {
  const auto collect = [&] {
    std::signal(SIGCHLD, SIG_DFL);
    std::FILE* output = popen(("exec " + command + " </dev/null 2>/dev/null").c_str(), "r");
    std::string text;
    if (output == nullptr) return text;
    for (int c = 0; (c = std::fgetc(output)) != EOF;) text += static_cast<char>(c);
    pclose(output);
    return text;
  };
  return run_in_child(collect, {}, kQueryTimeLimit).answer;
}

}  // namespace clwitness
