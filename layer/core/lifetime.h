#pragma once

#include "layer/core/recording.h"

// The recorder's part in the life of the process: start, threads, fork and exit.
namespace clwitness::layer {

// An API that this library records.
struct RecordedApi {
  // Called once, when the first API starts the recorder. The others may never start.
  void (*describe)(ProcessRecord& process);
  // The process is ending, and its drivers are still alive.
  void (*collect_at_exit)(ThreadState& thread);
  // In a forked child, whose parent's events are not its own.
  void (*forget_events)();
};

// Each adds itself when the library is loaded.
inline GrowOnlyList<RecordedApi> recorded_apis;

// Reads the settings, the first time. Opens no file. False when the recorder cannot work.
// The trace names the `other_layers` of that first call.
bool start_recorder(const std::vector<std::string>& other_layers = {}) noexcept;
// Only once that has succeeded.
const Settings& recorder_settings();

inline os::ThreadSlot thread_slot;

// Null when memory is short; the call is then passed on unrecorded.
ThreadState* make_thread_state() noexcept;

inline ThreadState* this_thread() {
  auto* thread = static_cast<ThreadState*>(thread_slot.get());
  return thread != nullptr ? thread : make_thread_state();
}

// Calls `work` with the thread's state, from outside any hook, and so that the program cannot tell.
template <typename Work>
void run_in_recorder(Work work) noexcept {
  const os::ErrnoKeeper errno_keeper;
  ThreadState* thread = this_thread();
  if (thread == nullptr) return;
  ++thread->depth;
  thread->guarded([&] {
    work(*thread);
    thread->writer.sync();
  });
  --thread->depth;
}

// Exit handlers run last to first, so one added after a driver has started runs before its own.
void close_trace_at_exit();

// For a library that is told of its shutdown. May be called more than once.
void close_trace_now() noexcept;

// Once true, the layer calls a driver only from within the program's own calls.
bool exit_has_begun();

}  // namespace clwitness::layer
