#include "layer/os/process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <ctime>

#include "layer/os/cancellation.h"
#include "layer/os/posix/extensions.h"

namespace clwitness::layer::os {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

}  // namespace

bool ThreadSlot::create(void (*on_thread_exit)(void*)) {
  pthread_key_t key{};
  const bool created = pthread_key_create(&key, on_thread_exit) == 0;
  key_ = key;
  return created;
}

void* ThreadSlot::get() const { return pthread_getspecific(static_cast<pthread_key_t>(key_)); }

bool ThreadSlot::set(void* value) const {
  return pthread_setspecific(static_cast<pthread_key_t>(key_), value) == 0;
}

void on_fork_in_child(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

void on_process_exit(void (*handler)()) { std::atexit(handler); }

bool other_threads_were_killed() { return false; }

void write_standard_error(std::string_view text) {
  const CancellationBlocker blocker;
  write_without_signal(STDERR_FILENO, text.data(), text.size());
}

void sleep_briefly() { sleep_for(20'000); }

void sleep_for(std::uint64_t nanoseconds) {
  const CancellationBlocker blocker;
  const ErrnoKeeper errno_keeper;
  const timespec pause{.tv_sec = static_cast<time_t>(nanoseconds / 1'000'000'000),
                       .tv_nsec = static_cast<long>(nanoseconds % 1'000'000'000)};
  nanosleep(&pause, nullptr);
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

std::string host_name() { return system_names().nodename; }

std::string system_description() {
  const utsname names = system_names();
  return std::string(names.sysname) + " " + names.release + " " + names.machine;
}

void* allocate_zeroed_pages(std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

void release_pages(void* pages, std::size_t size) { munmap(pages, size); }

}  // namespace clwitness::layer::os
