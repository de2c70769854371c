#pragma once

#include <span>

#include "layer/opencl/state/recording.h"

// The recorder's part in the life of the process: start, threads, fork and exit.
namespace clwitness::layer {

// Reads the settings, the first time. Opens no file. False when the recorder cannot work.
bool start_recorder(std::span<const FunctionName> functions);

inline os::ThreadSlot thread_slot;

// Null when memory is short; the call is then passed on unrecorded.
ThreadState* make_thread_state() noexcept;

inline ThreadState* this_thread() {
  auto* thread = static_cast<ThreadState*>(thread_slot.get());
  return thread != nullptr ? thread : make_thread_state();
}

// Exit handlers run last to first, so one added after a driver has started runs before its own.
void close_trace_at_exit();

// Once true, the layer calls a driver only from within the program's own calls.
bool exit_has_begun();

}  // namespace clwitness::layer
