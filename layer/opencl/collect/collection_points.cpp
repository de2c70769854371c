#include "layer/opencl/collect/collection_points.h"

#include <new>
#include <utility>

#include "layer/core/lifetime.h"

namespace clwitness::layer {
namespace {

std::size_t misses_to_find_all(const Queue& queue) {
  return queue.in_order() ? kMissesAfterWait : kNoMissLimit;
}

void note_waited(Queue& queue, std::uint64_t end) {
  if (end > queue.waited_end.load(std::memory_order_relaxed)) {
    queue.waited_end.store(end, std::memory_order_relaxed);
  }
}

// For a command that the program knows to be over.
void collect_implied(ThreadState& thread, EventPlace place) {
  const std::uint64_t end = place.queue->implied_end(place.ordinal);
  note_waited(queue_at(place), end);
  Collector(thread, *place.queue).sweep_through(place.ordinal);
  collect_upstream<Collector>(thread, place, end);
}

// A command without an event has the ordinal of the next, so `end` itself counts.
void collect_upstream_of(ThreadState& thread, Queue& queue, std::uint64_t end,
                         HostTime patience = kCollectorPatience) {
  collect_upstream<Collector>(thread, {&queue, end}, end, patience);
}

// Never waits for another collector, which may be waiting for a lock that this callback runs under.
// The next watched command makes up for it.
void collect_after_watch(ThreadState& thread, EventPlace place, const FinalStatus& report) {
  Queue& queue = queue_at(place);
  if (expects_early_callback(thread)) return;
  {
    Collector collector(thread, queue, 0);
    collector.collect_reported(place.ordinal, report);
    if (queue.in_order()) {
      collector.sweep(0, place.ordinal, kMissesAfterWait);
    } else {
      collector.probe();
    }
  }
  if (queue.in_order()) collect_upstream_of(thread, queue, place.ordinal, 0);
}

template <auto collect>
void collect_on_any_thread(EventPlace place, cl_int status) noexcept {
  if (place.queue == nullptr || status > CL_COMPLETE || exit_has_begun()) return;
  run_in_recorder([&](ThreadState& thread) {
    thread.introduce();
    collect(thread, place, {thread.stamp(), status, true});
  });
}

template <auto collect>
void CL_CALLBACK on_watched_event(cl_event /*event*/, cl_int status, void* data) {
  const EventPlace place = *static_cast<EventPlace*>(data);
  delete static_cast<EventPlace*>(data);
  collect_on_any_thread<collect>(place, status);
}

// Sets a callback of the layer's own if the driver takes it, then gives up one reference.
template <auto collect>
bool watch_event(ThreadState& thread, cl_event event, EventPlace place) {
  const Queue& queue = queue_at(place);
  const cl_icd_dispatch& next = queue.driver->next;
  const std::uint32_t outer_marks = std::exchange(thread.marks, queue.driver->mark);
  const bool possible = queue.device->version >= 11 &&
                        queue.driver->offers(&cl_icd_dispatch::clSetEventCallback, event);
  auto* data = possible ? new (std::nothrow) EventPlace(place) : nullptr;
  const bool set =
      data != nullptr &&
      next.clSetEventCallback(event, CL_COMPLETE, on_watched_event<collect>, data) == CL_SUCCESS;
  if (!set) delete data;
  next.clReleaseEvent(event);
  thread.marks = outer_marks;
  return set;
}

}  // namespace

void collect_after_finish(ThreadState& thread, Queue& queue, std::uint64_t end) {
  note_waited(queue, end);
  Collector(thread, queue).collect_finished(end);
  collect_upstream_of(thread, queue, end);
}

void collect_after_wait(ThreadState& thread, const EventList& events,
                        std::optional<HostTime> returned) {
  const std::size_t count = events.places().size();
  for (std::size_t i = 0; i < count; ++i) {
    const EventPlace place = events.places()[i];
    Collector(thread, *place.queue).collect_waited(place.ordinal, returned);
  }
  // These get a later time, so they must come second.
  for (std::size_t i = count; i-- > 0;) collect_implied(thread, events.places()[i]);
}

void collect_after_blocking_call(ThreadState& thread, Queue& queue, std::uint64_t end,
                                 std::optional<std::uint64_t> own) {
  if (own && (*own == end || !queue.in_order())) return collect_implied(thread, {&queue, *own});
  // The commands between are those that other threads enqueued during the call.
  if (!queue.in_order()) end = std::min(end, queue.fence_end.load(std::memory_order_relaxed));
  note_waited(queue, end);
  Collector(thread, queue).sweep(0, end, kMissesAfterWait);
  if (own) Collector(thread, queue).sweep_one(*own);
  collect_upstream_of(thread, queue, own.value_or(end));
}

void collect_after_report(ThreadState& thread, EventPlace place, const FinalStatus& report) {
  if (place.queue == nullptr) return;
  Queue& queue = queue_at(place);
  const std::uint64_t end = queue.implied_end(place.ordinal);
  note_waited(queue, end);
  {
    Collector collector(thread, queue);
    collector.collect_reported(place.ordinal, report);
    collector.sweep(0, std::min(end, place.ordinal), kMissesAfterWait);
  }
  collect_upstream<Collector>(thread, place, end);
}

void collect_in_callback(EventPlace place, cl_int status) noexcept {
  collect_on_any_thread<collect_after_report>(place, status);
}

void collect_after_failure(ThreadState& thread) {
  // Each failure pays for a look at this many commands, so that many failures take linear time.
  constexpr std::int64_t kLooksPerFailure = 32;
  static std::atomic<std::int64_t> unpaid{0};
  if ((unpaid -= kLooksPerFailure) > 0) return;
  std::size_t left = 0;
  for (Queue* queue : busy_queues()) {
    left += Collector(thread, *queue).collect_failed(!thread.in_callback());
  }
  unpaid = static_cast<std::int64_t>(left);
}

void collect_event(ThreadState& thread, EventPlace place) {
  if (place.queue == nullptr) return;
  Collector collector(thread, *place.queue);
  if (collector.sweep_one(place.ordinal))
    collector.sweep(0, place.queue->implied_end(place.ordinal), kMissesAfterWait);
}

void collect_queue(ThreadState& thread, Queue& queue) {
  if (expects_early_callback(thread)) return;
  Collector(thread, queue).sweep(0, kAll, misses_to_find_all(queue));
}

void collect_after_release(ThreadState& thread, Queue& queue) {
  std::vector<Pending> unwatched;
  {
    Collector collector(thread, queue);
    collector.sweep(0, kAll, kMissesAfterWait);
    unwatched = collector.take_unwatched();
  }
  // The callback may run at once, and needs a collector of its own.
  for (const Pending& pending : unwatched) {
    watch_event<collect_after_report>(thread, event_of(pending), {&queue, pending.ordinal()});
  }
}

void collect_before_reuse(ThreadState& thread, cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  if (queue == nullptr) return;
  Collector collector(thread, *queue);
  collector.sweep(0, kAll, kNoMissLimit);
  collector.abandon_all_but(0);
}

bool do_upkeep(ThreadState& thread, Queue& queue, HostTime now) {
  constexpr std::size_t kGreatestProbeGap = 1 << 14;
  const std::uint64_t end = queue.pending.end();
  if (queue.is_crowded()) {
    Collector(thread, queue, 0).probe();
    const std::size_t gap = std::min(queue.pending.size(), kGreatestProbeGap);
    queue.next_probe_ordinal.store(end + gap, std::memory_order_relaxed);
  }
  bool watch = false;
  if (now >= queue.upkeep_time.load(std::memory_order_relaxed)) {
    queue.upkeep_time.store(now + kUpkeepInterval, std::memory_order_relaxed);
    const std::uint64_t recent =
        end - queue.end_at_last_upkeep.exchange(end, std::memory_order_relaxed);
    watch = queue.pending.size() > recent;
    sample_timer(thread, *queue.driver, *queue.device);
  }
  if (may_hold_memory(queue)) {
    queue.released_bytes_seen.store(released_bytes, std::memory_order_relaxed);
    watch |= queue.waited_end.load(std::memory_order_relaxed) < end;
  }
  return watch;
}

void watch_command(ThreadState& thread, cl_event event, EventPlace place) {
  if (watch_event<collect_after_watch>(thread, event, place)) return;
  Collector(thread, *place.queue, 0)
      .sweep(0, place.ordinal, place.queue->in_order() ? 1 : kNoMissLimit);
}

void collect_at_close(ThreadState& thread) {
  const HostTime deadline = os::now() + 100 * kMillisecond;
  all_queues.for_each([&](Queue& queue) {
    Collector collector(thread, queue);
    collector.keep_events();
    collector.sweep(0, kAll, misses_to_find_all(queue));
    const std::uint64_t waited = queue.waited_end.load(std::memory_order_relaxed);
    while (collector.has_unrecorded(waited) && os::now() < deadline) {
      os::sleep_briefly();
      collector.sweep(0, waited, kMissesAfterWait);
    }
  });
}

}  // namespace clwitness::layer
