#include "layer/os/process.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>

namespace clwitness::layer::os {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

void on_fork_in_child(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

void on_process_exit(void (*handler)()) { std::atexit(handler); }

void write_standard_error(std::string_view text) {
  const CancellationBlocker blocker;
  sigset_t signals;
  sigset_t old_mask;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &old_mask);
  if (write(STDERR_FILENO, text.data(), text.size()) < 0 && (errno == EPIPE || errno == EFBIG)) {
    sigdelset(&signals, errno == EPIPE ? SIGXFSZ : SIGPIPE);
    const timespec at_once{};
    sigtimedwait(&signals, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
}

std::string error_text(int error_number) { return std::strerror(error_number); }

void sleep_briefly() {
  const CancellationBlocker blocker;
  const ErrnoKeeper errno_keeper;
  const timespec pause{.tv_nsec = 20'000};
  nanosleep(&pause, nullptr);
}

std::string_view environment_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string absolute_path(std::string_view path) {
  char directory[PATH_MAX];
  if (path.starts_with('/') || getcwd(directory, sizeof directory) == nullptr) {
    return std::string(path);
  }
  return std::string(directory).append("/").append(path);
}

std::uint32_t process_id() { return getpid(); }

std::uint32_t parent_process_id() { return getppid(); }

std::uint32_t thread_id() { return syscall(SYS_gettid); }

std::string thread_name() {
  char name[17] = {};
  prctl(PR_GET_NAME, name);
  return name;
}

std::string program_name() { return program_invocation_short_name; }

std::string host_name() { return system_names().nodename; }

std::string system_description() {
  const utsname names = system_names();
  return std::string(names.sysname) + " " + names.release + " " + names.machine;
}

std::string loaded_library(std::string_view prefix) {
  const auto replace_prefix_by_match = [](dl_phdr_info* library, std::size_t, void* data) {
    std::string_view& wanted = *static_cast<std::string_view*>(data);
    const std::string_view path = library->dlpi_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (!name.starts_with(wanted)) return 0;
    wanted = name;
    return 1;
  };
  return dl_iterate_phdr(replace_prefix_by_match, &prefix) != 0 ? std::string(prefix) : "";
}

void* allocate_zeroed_pages(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

void zero_pages(void* pages, std::size_t size) {
  // Locked memory cannot be dropped.
  if (madvise(pages, size, MADV_DONTNEED) != 0) std::memset(pages, 0, size);
}

void release_pages(void* pages, std::size_t size) { munmap(pages, size); }

}  // namespace clwitness::layer::os
