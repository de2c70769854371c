#include "layer/opencl/collect/collection_points.h"

#include <new>
#include <utility>

#include "layer/core/lifetime.h"

namespace clwitness::layer {
namespace {

// A driver can mark a command complete later than the one behind it, even on an in-order queue.
constexpr std::size_t kMissesAfterWait = 16;
constexpr std::size_t kNoMissLimit = SIZE_MAX;
constexpr std::uint64_t kAll = UINT64_MAX;

// The callback may need a lock that the program holds while it makes some harmless call.
bool expects_early_callback(const ThreadState& thread) {
  return thread.recording.early_callbacks.load(std::memory_order_relaxed) != 0;
}

std::size_t misses_to_find_all(const Queue& queue) {
  return queue.in_order() ? kMissesAfterWait : kNoMissLimit;
}

// The commands before this ordinal are over once the one at `ordinal` is.
std::uint64_t implied_end(const Queue& queue, std::uint64_t ordinal) {
  if (queue.in_order()) return ordinal + 1;
  const std::uint64_t fence_end = queue.fence_end.load(std::memory_order_relaxed);
  return ordinal + 1 >= fence_end ? fence_end : 0;
}

void note_waited(Queue& queue, std::uint64_t end) {
  if (end > queue.waited_end.load(std::memory_order_relaxed)) {
    queue.waited_end.store(end, std::memory_order_relaxed);
  }
}

// Collects a command that is over and those before it, and stacks what they waited for.
void collect_through(ThreadState& thread, EventPlace place, HostTime patience) {
  Queue& queue = queue_at(place);
  const std::uint64_t end = implied_end(queue, place.ordinal);
  if (Collector collector{thread, queue, patience}) {
    collector.sweep(0, end, kMissesAfterWait);
    if (end <= place.ordinal) collector.sweep(place.ordinal, place.ordinal + 1, 1);
  }
  queue.pending.take_dependencies(0, end, thread.event_places);
  queue.pending.take_dependencies(place.ordinal, place.ordinal + 1, thread.event_places);
}

// Empties the thread's stack down to `bottom`. A chain of queues may be long and the program's own
// stack small, so this does not recurse.
void collect_stacked(ThreadState& thread, std::size_t bottom,
                     HostTime patience = kCollectorPatience) {
  std::vector<EventPlace>& places = thread.event_places;
  while (places.size() > bottom) {
    const EventPlace place = places.back();
    places.pop_back();
    if (!expects_early_callback(thread)) collect_through(thread, place, patience);
  }
}

// For a command that the program knows to be over.
void collect_implied(ThreadState& thread, EventPlace place) {
  const std::size_t bottom = thread.event_places.size();
  note_waited(queue_at(place), implied_end(queue_at(place), place.ordinal));
  collect_through(thread, place, kCollectorPatience);
  collect_stacked(thread, bottom);
}

// A command without an event has the ordinal of the next, so `end` itself counts.
void collect_upstream(ThreadState& thread, Queue& queue, std::uint64_t end,
                      HostTime patience = kCollectorPatience) {
  const std::size_t bottom = thread.event_places.size();
  queue.pending.take_dependencies(0, end + 1, thread.event_places);
  collect_stacked(thread, bottom, patience);
}

// Never waits for another collector, which may be waiting for a lock that this callback runs under.
// The next watched command makes up for it.
void collect_after_watch(ThreadState& thread, EventPlace place, const FinalStatus& report) {
  Queue& queue = queue_at(place);
  if (expects_early_callback(thread)) return;
  if (Collector collector{thread, queue, 0}) {
    collector.collect_reported(place.ordinal, report);
    if (queue.in_order()) {
      collector.sweep(0, place.ordinal, kMissesAfterWait);
    } else {
      collector.probe();
    }
  }
  if (queue.in_order()) collect_upstream(thread, queue, place.ordinal, 0);
}

template <auto collect>
void collect_on_any_thread(EventPlace place, cl_int status) noexcept {
  if (place.queue == nullptr || status > CL_COMPLETE || exit_has_begun()) return;
  const os::ErrnoKeeper errno_keeper;
  ThreadState* thread = this_thread();
  if (thread == nullptr) return;
  ++thread->depth;
  try {
    thread->introduce();
    collect(*thread, place, {thread->stamp(), status, true});
    thread->writer.sync();
  } catch (const std::bad_alloc&) {
    thread->recording.file.stop(ENOMEM);
  }
  --thread->depth;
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
  if (Collector collector{thread, queue}) collector.collect_finished(end);
  collect_upstream(thread, queue, end);
}

void collect_after_wait(ThreadState& thread, std::size_t first_place,
                        std::optional<HostTime> returned) {
  // A callback may grow the stack meanwhile, so nothing may point into it.
  const std::vector<EventPlace>& places = thread.event_places;
  const std::size_t end = places.size();
  for (std::size_t i = first_place; i < end; ++i) {
    const EventPlace place = places[i];
    if (Collector collector{thread, queue_at(place)}) {
      collector.collect_waited(place.ordinal, returned);
    }
  }
  // These get a later time, so they must come second.
  for (std::size_t i = end; i-- > first_place;) collect_implied(thread, places[i]);
}

void collect_after_blocking_call(ThreadState& thread, Queue& queue, std::uint64_t end,
                                 std::optional<std::uint64_t> own) {
  if (own && (*own == end || !queue.in_order())) return collect_implied(thread, {&queue, *own});
  // The commands between are those that other threads enqueued during the call.
  if (!queue.in_order()) end = std::min(end, queue.fence_end.load(std::memory_order_relaxed));
  note_waited(queue, end);
  if (Collector collector{thread, queue}) {
    collector.sweep(0, end, kMissesAfterWait);
    if (own) collector.sweep(*own, *own + 1, 1);
  }
  collect_upstream(thread, queue, own.value_or(end));
}

void collect_after_report(ThreadState& thread, EventPlace place, const FinalStatus& report) {
  if (place.queue == nullptr) return;
  Queue& queue = queue_at(place);
  const std::uint64_t end = implied_end(queue, place.ordinal);
  const std::size_t bottom = thread.event_places.size();
  note_waited(queue, end);
  if (Collector collector{thread, queue}) {
    collector.collect_reported(place.ordinal, report);
    collector.sweep(0, std::min(end, place.ordinal), kMissesAfterWait);
  }
  queue.pending.take_dependencies(0, end, thread.event_places);
  queue.pending.take_dependencies(place.ordinal, place.ordinal + 1, thread.event_places);
  collect_stacked(thread, bottom);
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
    if (Collector collector{thread, *queue})
      left += collector.collect_failed(!thread.in_callback());
  }
  unpaid = static_cast<std::int64_t>(left);
}

void collect_event(ThreadState& thread, EventPlace place) {
  if (place.queue == nullptr) return;
  Queue& queue = queue_at(place);
  if (Collector collector{thread, queue}) {
    const bool over = collector.sweep(place.ordinal, place.ordinal + 1, 1);
    if (over) collector.sweep(0, implied_end(queue, place.ordinal), kMissesAfterWait);
  }
}

void collect_queue(ThreadState& thread, Queue& queue) {
  if (expects_early_callback(thread)) return;
  if (Collector collector{thread, queue}) collector.sweep(0, kAll, misses_to_find_all(queue));
}

void collect_after_release(ThreadState& thread, Queue& queue) {
  std::vector<Pending> unwatched;
  if (Collector collector{thread, queue}) {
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
  if (Collector collector{thread, *queue}) {
    collector.sweep(0, kAll, kNoMissLimit);
    collector.abandon_oldest(SIZE_MAX);
  }
}

bool do_upkeep(ThreadState& thread, Queue& queue, HostTime now) {
  constexpr std::size_t kGreatestProbeGap = 1 << 14;
  const std::uint64_t end = queue.pending.end();
  if (is_crowded(queue)) {
    if (Collector collector{thread, queue, 0}) collector.probe();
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
  Queue& queue = queue_at(place);
  if (Collector collector{thread, queue, 0}) {
    collector.sweep(0, place.ordinal, queue.in_order() ? 1 : kNoMissLimit);
  }
}

void abandon_events(ThreadState& thread, Queue& queue) {
  if (Collector collector{thread, queue, 0}) collector.abandon_oldest(SIZE_MAX);
}

void collect_at_close(ThreadState& thread) {
  const HostTime deadline = os::now() + 100 * kMillisecond;
  for_each_queue([&](Queue& queue) {
    if (Collector collector{thread, queue}) {
      collector.keep_events();
      collector.sweep(0, kAll, misses_to_find_all(queue));
      const std::uint64_t waited = queue.waited_end.load(std::memory_order_relaxed);
      while (collector.has_unrecorded(waited) && os::now() < deadline) {
        os::sleep_briefly();
        collector.sweep(0, waited, kMissesAfterWait);
      }
    }
  });
}

}  // namespace clwitness::layer
