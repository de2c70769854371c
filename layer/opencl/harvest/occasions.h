#pragma once

#include <optional>

#include "layer/opencl/state/queues.h"

// When counters are collected. The layer has no thread of its own, and adds no flush or wait: it
// uses the moments at which the program learns that commands are over, and sweeps now and then
// for a program that never asks.
namespace clwitness::layer {

// `end` is the queue's next ordinal from before the call.
void harvest_after_finish(ThreadState& thread, Queue& queue, std::uint64_t end);
// The events are those on the thread's stack from `first_place` up. `returned` is absent when the
// wait failed.
void harvest_after_wait(ThreadState& thread, std::size_t first_place,
                        std::optional<HostTime> returned);
void harvest_after_blocking_call(ThreadState& thread, Queue& queue);
// A command's final status, as a poll or a callback gave it.
struct FinalStatus {
  HostTime seen;
  cl_int status;
  bool by_callback;
};
void harvest_after_report(ThreadState& thread, EventPlace place, const FinalStatus& report);
// The program has failed a user event. Most drivers call no callback for what waited for it.
void harvest_after_failure(ThreadState& thread);
// The program is about to ask for the event's counters or reference count.
void harvest_event(ThreadState& thread, EventPlace place);
// The program is about to ask for a reference count that the queue's events add to.
void harvest_queue(ThreadState& thread, Queue& queue);

// The program has let go of something that our events keep alive, and may now wait for its
// destructor callback. What cannot be released yet is released from a callback.
void harvest_after_release(ThreadState& thread, Queue& queue);
void harvest_before_reuse(ThreadState& thread, Queue& queue);

inline bool upkeep_due(const Queue& queue, HostTime now) {
  return queue.pending.end() >= queue.upkeep_ordinal.load(std::memory_order_relaxed) ||
         now >= queue.upkeep_time.load(std::memory_order_relaxed);
}
// After a successful enqueue.
void do_upkeep(ThreadState& thread, Queue& queue, HostTime now);

// Releases every event, once the recording has stopped.
void abandon_events(ThreadState& thread, Queue& queue);
// Records what is over, and releases nothing. Commands that the program has waited for get a moment
// to be marked complete.
void harvest_at_close(ThreadState& thread);

}  // namespace clwitness::layer
