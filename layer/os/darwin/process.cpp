#include "layer/os/process.h"

#include <crt_externs.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "layer/os/environment.h"
#include "layer/os/file.h"
#include "layer/os/posix/extensions.h"

namespace clwitness::layer::os {

bool runs_privileged() { return issetugid() != 0; }

// Only a program can link to `environ` itself.
char**& process_environment() { return *_NSGetEnviron(); }

std::string initial_environment() { return {}; }

// macOS sends both signals to the whole process, so blocking them in one thread would not do.
void write_without_signal(int descriptor, const char* bytes, std::size_t size) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) return;
  if (S_ISREG(status.st_mode) && status.st_size + size > file_size_limit()) return;
  const int was_quiet = fcntl(descriptor, F_GETNOSIGPIPE);
  fcntl(descriptor, F_SETNOSIGPIPE, 1);
  write(descriptor, bytes, size);
  if (was_quiet == 0) fcntl(descriptor, F_SETNOSIGPIPE, 0);
}

std::uint32_t thread_id() {
  std::uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return id;
}

std::string thread_name() {
  char name[64] = {};
  pthread_getname_np(pthread_self(), name, sizeof name);
  return name;
}

std::string program_name() { return getprogname(); }

// Here MADV_DONTNEED leaves the contents as they are.
void zero_pages(void* pages, std::size_t size) {
  const int anew = MAP_PRIVATE | MAP_ANON | MAP_FIXED;
  if (mmap(pages, size, PROT_READ | PROT_WRITE, anew, -1, 0) == MAP_FAILED)
    std::memset(pages, 0, size);
}

}  // namespace clwitness::layer::os
