#pragma once

#include "layer/core/collector.h"
#include "layer/sycl/objects.h"

// When the counters of finished commands are read.
namespace clwitness::layer::sycl {

// Takes over a reference to the event.
void hold_event(Queue& queue, Handle event, EventEntry entry, bool profiled);

// The commands before `end` have been waited for.
void collect_after_finish(ThreadState& thread, Queue& queue, std::uint64_t end);
// `places` must not lie on the thread's stack.
void collect_after_wait(ThreadState& thread, std::span<const EventPlace> places);
// Keeps the backlog of a program that seldom waits short.
void collect_after_enqueue(ThreadState& thread, Queue& queue, HostTime now);

// Collects what is over, and lets go of the rest in [first, end) that only the recorder holds. A
// held event keeps its queue alive.
void release_unshared(ThreadState& thread, QueueState& queue, std::uint64_t first = 0,
                      std::uint64_t end = kAll);
// Collects what is over on all queues, and lets go of all the rest.
void release_all(ThreadState& thread);

}  // namespace clwitness::layer::sycl
