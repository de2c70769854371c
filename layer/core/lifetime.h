#pragma once

#include <utility>

#include "layer/core/recording.h"

// The recorder's part in the life of the process: start, threads, fork and exit.
namespace clwitness::layer {

// An API that this library records. Define one at namespace scope, and it adds itself.
struct RecordedApi {
  struct Handlers {
    // Called once, when the first API starts the recorder. The others may never start.
    void (*describe)(ProcessRecord& process);
    // The process is ending, and its drivers are still alive.
    void (*collect_at_exit)(ThreadState& thread);
    // In a forked child, whose parent's events are not its own.
    void (*forget_events)();
  };

  explicit RecordedApi(Handlers given) : handlers(given), older(std::exchange(newest, this)) {}

  static inline const RecordedApi* newest = nullptr;
  const Handlers handlers;
  const RecordedApi* const older;
};

// Reads the settings, the first time. Opens no file. False when the recorder cannot work.
bool start_recorder();
// Only once that has succeeded.
const Settings& recorder_settings();

inline os::ThreadSlot thread_slot;

// Null when memory is short; the call is then passed on unrecorded.
ThreadState* make_thread_state() noexcept;

inline ThreadState* this_thread() {
  auto* thread = static_cast<ThreadState*>(thread_slot.get());
  return thread != nullptr ? thread : make_thread_state();
}

// Exit handlers run last to first, so one added after a driver has started runs before its own.
void close_trace_at_exit();

// For a library that is told of its shutdown. May be called more than once.
void close_trace_now() noexcept;

// Once true, the layer calls a driver only from within the program's own calls.
bool exit_has_begun();

}  // namespace clwitness::layer
