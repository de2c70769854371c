#pragma once

#include "layer/core/recording.h"

// The program's own line that led to the enqueue call in progress.
namespace clwitness::layer {

// The innermost function on this thread's stack that is not part of this library, a loader, a
// runtime or a C++ binding. Null when there is none, as on a runtime's own thread. The result is
// never freed.
const CallSite* find_native_caller();

// Finds the innermost line of this thread's Python stack that is in no installed package. False
// when the thread runs no Python, or its stack cannot be read without risk to the program.
bool find_python_caller(CallSite& site);

// Gives the thread's next command a line of Python where one can be read, else the native caller.
[[gnu::noinline]] inline void note_caller(ThreadState& thread) noexcept try {
  const os::ErrnoKeeper errno_keeper;
  const HostTime began = os::now();
  CallSite site;
  const CallSite* found = find_python_caller(site) ? &site : find_native_caller();
  if (found != nullptr) thread.annotations.set_call_site(*found);
  thread.unbudgeted_time += os::now() - began;
} catch (const std::bad_alloc&) {
  // The command goes without its line.
}

}  // namespace clwitness::layer
