#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "layer/os/library.h"

// What the layer asks of the operating system about its host process.
namespace clwitness::layer::os {

// Puts errno back as it was, at the end of the scope.
class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

// True late in an exit on Windows. A driver's locks may then be held for ever: do not call it.
bool other_threads_were_killed();

// One pointer a thread. Unlike thread_local it needs no static TLS space, which a library that is
// loaded late may not get, and it can be set again by a thread's last destructors.
class ThreadSlot {
 public:
  // Windows tells a handler only the value, and calls it for threads that it has killed too.
  template <void (*kOnThreadExit)(void*)>
  bool create() {
    return create([](void* value) {
      if (value != nullptr && !other_threads_were_killed()) kOnThreadExit(value);
    });
  }
  void* get() const;
  bool set(void* value) const;

 private:
  bool create(void (*on_thread_exit)(void*));

  std::uintptr_t key_ = 0;
};

void on_fork_in_child(void (*handler)());
void on_process_exit(void (*handler)());

// Raises no signal, whatever standard error is connected to.
void write_standard_error(std::string_view text);
inline std::string error_text(int error_number) { return std::strerror(error_number); }
void sleep_briefly();
// Not rounded up to the system's tick.
void sleep_for(std::uint64_t nanoseconds);

std::string absolute_path(std::string_view path);

std::uint32_t process_id();
std::uint32_t parent_process_id();
std::uint32_t thread_id();
std::string thread_name();
std::string program_name();
std::string host_name();
std::string system_description();

// Pages that cost nothing until they are touched; null when there is no room.
void* allocate_zeroed_pages(std::size_t size);
void zero_pages(void* pages, std::size_t size);
void release_pages(void* pages, std::size_t size);

}  // namespace clwitness::layer::os
