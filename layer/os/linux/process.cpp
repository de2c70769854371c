#include "layer/os/process.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

#include "layer/os/environment.h"
#include "layer/os/posix/extensions.h"

// In glibc, musl and Android's bionic alike.
extern "C" const char* __progname;  // NOLINT(bugprone-reserved-identifier,readability-*)

namespace clwitness::layer::os {

bool runs_privileged() {
  const ErrnoKeeper errno_keeper;
  return getauxval(AT_SECURE) != 0;
}

char**& process_environment() { return environ; }

std::string initial_environment() {
  std::FILE* file = std::fopen("/proc/self/environ", "re");
  if (file == nullptr) return {};
  std::string bytes;
  for (int byte = 0; (byte = std::fgetc(file)) != EOF;) bytes += static_cast<char>(byte);
  std::fclose(file);
  return bytes;
}

void write_without_signal(int descriptor, const char* bytes, std::size_t size) {
  sigset_t signals;
  sigset_t old_mask;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &old_mask);
  if (write(descriptor, bytes, size) < 0 && (errno == EPIPE || errno == EFBIG)) {
    sigdelset(&signals, errno == EPIPE ? SIGXFSZ : SIGPIPE);
    const timespec at_once{};
    sigtimedwait(&signals, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &old_mask, nullptr);
}

std::uint32_t thread_id() { return syscall(SYS_gettid); }

std::string thread_name() {
  char name[17] = {};
  prctl(PR_GET_NAME, name);
  return name;
}

std::string program_name() { return __progname; }

void zero_pages(void* pages, std::size_t size) {
  // Locked memory cannot be dropped.
  if (madvise(pages, size, MADV_DONTNEED) != 0) std::memset(pages, 0, size);
}

}  // namespace clwitness::layer::os
