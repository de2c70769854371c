#pragma once

#include <optional>

#include "layer/core/call.h"
#include "layer/opencl/collect/collector.h"

// When counters are collected. The layer has no thread of its own, and adds no flush or wait.
//
// Where a program does not wait, a long backlog is probed; and if old commands or freed memory are
// held, a command gets a callback, which is set before the driver can have started it.
namespace clwitness::layer {

// `end` is the queue's next ordinal from before the call.
void collect_after_finish(ThreadState& thread, Queue& queue, std::uint64_t end);
// `returned` is absent when the wait failed.
void collect_after_wait(ThreadState& thread, const EventList& events,
                        std::optional<HostTime> returned);
// `end` is as for a finish, and `own` is absent when the call made no event.
void collect_after_blocking_call(ThreadState& thread, Queue& queue, std::uint64_t end,
                                 std::optional<std::uint64_t> own);
void collect_after_report(ThreadState& thread, EventPlace place, const FinalStatus& report);
// The same, from the callback of a driver, which may run on a thread that is new to the layer.
void collect_in_callback(EventPlace place, cl_int status) noexcept;
// The program has failed a user event. Most drivers call no callback for what waited for it.
void collect_after_failure(ThreadState& thread);
// The program is about to ask for the event's counters or reference count.
void collect_event(ThreadState& thread, EventPlace place);
// The program is about to ask for a reference count that the queue's events add to.
void collect_queue(ThreadState& thread, Queue& queue);

// The program has let go of something that our events keep alive, and may now wait for its
// destructor callback. What cannot be released yet is released from a callback.
void collect_after_release(ThreadState& thread, Queue& queue);
// The queue's address has come back, though some drivers leave its events alive.
void collect_before_reuse(ThreadState& thread, cl_command_queue handle);

// Freed memory that the layer's events may keep alive before it looks at them.
inline constexpr std::uint64_t kHeldBytes = 1 << 20;

inline bool may_hold_memory(const Queue& queue) {
  return released_bytes.load(std::memory_order_relaxed) >=
         queue.released_bytes_seen.load(std::memory_order_relaxed) + kHeldBytes;
}
inline bool upkeep_due(const Queue& queue, HostTime now) {
  return now >= queue.upkeep_time.load(std::memory_order_relaxed) || queue.is_crowded() ||
         may_hold_memory(queue);
}
// After a successful enqueue, whose command is not yet pending. Returns whether to watch it.
bool do_upkeep(ThreadState& thread, Queue& queue, HostTime now);
// Collects the command and those before it when it completes. Gives up one reference to `event`.
void watch_command(ThreadState& thread, cl_event event, EventPlace place);

// Records what is over, and releases nothing. Commands that the program has waited for get a moment
// to be marked complete.
void collect_at_close(ThreadState& thread);

}  // namespace clwitness::layer
