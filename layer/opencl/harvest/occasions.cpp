#include "layer/opencl/harvest/occasions.h"

#include "layer/opencl/harvest/callbacks.h"
#include "layer/opencl/harvest/harvest.h"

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

// Waiting for a command is also waiting for what it depended on. The program's stack may be small,
// so the far end of a long chain of queues is left to a later occasion.
void sweep_upstream(ThreadState& thread, const Queue& queue, int links_left = 32) {
  for (const std::atomic<Queue*>& slot : queue.upstream) {
    Queue* other = slot.load(std::memory_order_acquire);
    if (other == nullptr || expects_early_callback(thread)) return;
    bool any = false;
    if (Harvest harvest{thread, *other}) {
      any = harvest.sweep(0, kAll, other->in_order() ? 1 : kMissesAfterWait);
    }
    if (any && links_left > 0) sweep_upstream(thread, *other, links_left - 1);
  }
}

void sweep_before(ThreadState& thread, Queue& queue, std::uint64_t end) {
  if (Harvest harvest{thread, queue}) harvest.sweep(0, end, kMissesAfterWait);
  sweep_upstream(thread, queue);
}

std::size_t misses_to_find_all(const Queue& queue) {
  return queue.in_order() ? kMissesAfterWait : kNoMissLimit;
}

}  // namespace

void harvest_after_finish(ThreadState& thread, Queue& queue, std::uint64_t end) {
  queue.waited_end.store(end, std::memory_order_relaxed);
  if (Harvest harvest{thread, queue}) harvest.collect_finished(end);
  sweep_upstream(thread, queue);
}

void harvest_after_wait(ThreadState& thread, std::size_t first_place,
                        std::optional<HostTime> returned) {
  // A callback may grow the stack meanwhile, so nothing may point into it.
  const std::vector<EventPlace>& places = thread.event_places;
  const std::size_t end = places.size();
  for (std::size_t i = first_place; i < end; ++i) {
    const EventPlace place = places[i];
    if (Harvest harvest{thread, *place.queue}) harvest.collect_waited(place.ordinal, returned);
  }
  // These get a later time, so they must come second.
  std::uint64_t latest = 0;
  for (std::size_t i = first_place; i < end; ++i) {
    const EventPlace place = places[i];
    latest = std::max(latest, place.ordinal);
    if (i + 1 < end && places[i + 1].queue == place.queue) continue;
    sweep_before(thread, *place.queue, latest);
    latest = 0;
  }
}

void harvest_after_blocking_call(ThreadState& thread, Queue& queue) {
  if (queue.in_order()) queue.waited_end.store(queue.pending.end(), std::memory_order_relaxed);
  sweep_before(thread, queue, kAll);
}

void harvest_after_report(ThreadState& thread, EventPlace place, const FinalStatus& report) {
  if (place.queue == nullptr) return;
  if (Harvest harvest{thread, *place.queue}) {
    harvest.collect_reported(place.ordinal, report);
    harvest.sweep(0, place.ordinal, kMissesAfterWait);
  }
  sweep_upstream(thread, *place.queue);
}

void harvest_after_failure(ThreadState& thread) {
  for_each_queue([&](Queue& queue) {
    if (Harvest harvest{thread, queue}) {
      harvest.sweep(0, kAll, misses_to_find_all(queue), !thread.in_callback());
    }
  });
}

void harvest_event(ThreadState& thread, EventPlace place) {
  if (place.queue == nullptr) return;
  if (Harvest harvest{thread, *place.queue}) {
    const bool over = harvest.sweep(place.ordinal, place.ordinal + 1, 1);
    if (over) harvest.sweep(0, place.ordinal, kMissesAfterWait);
  }
}

void harvest_queue(ThreadState& thread, Queue& queue) {
  if (expects_early_callback(thread)) return;
  if (Harvest harvest{thread, queue}) harvest.sweep(0, kAll, misses_to_find_all(queue));
}

void harvest_after_release(ThreadState& thread, Queue& queue) {
  std::vector<Pending> unwatched;
  const Driver* driver = nullptr;
  if (Harvest harvest{thread, queue}) {
    harvest.sweep(0, kAll, kMissesAfterWait);
    driver = queue.driver;
    if (queue.device->version >= 11) unwatched = harvest.take_unwatched();
  }
  // The callback may run at once, and needs a harvest of its own.
  for (const Pending& pending : unwatched) {
    watch_event(thread, *driver, pending.event, {&queue, pending.ordinal()});
  }
}

void harvest_before_reuse(ThreadState& thread, Queue& queue) {
  if (Harvest harvest{thread, queue}) {
    harvest.sweep(0, kAll, kNoMissLimit);
    harvest.abandon_oldest(SIZE_MAX);
  }
}

void do_upkeep(ThreadState& thread, Queue& queue, HostTime now) {
  // A status query can flush, or wait for a running kernel, so a queue with a short backlog is
  // asked only about commands that have had a whole interval to finish.
  const std::uint64_t end = queue.pending.end();
  const bool crowded = end >= queue.upkeep_ordinal.load(std::memory_order_relaxed);
  std::uint64_t overdue = 0;
  if (now >= queue.upkeep_time.load(std::memory_order_relaxed)) {
    queue.upkeep_time.store(now + kUpkeepInterval, std::memory_order_relaxed);
    overdue = queue.end_at_last_upkeep.exchange(end, std::memory_order_relaxed);
    sample_timer(thread, *queue.driver, *queue.device);
  }
  if (Harvest harvest{thread, queue, 0}) {
    harvest.sweep(0, crowded ? end : overdue, queue.in_order() ? 1 : kNoMissLimit);
  }
}

void abandon_events(ThreadState& thread, Queue& queue) {
  if (Harvest harvest{thread, queue, 0}) harvest.abandon_oldest(SIZE_MAX);
}

void harvest_at_close(ThreadState& thread) {
  const HostTime deadline = os::now() + 100 * kMillisecond;
  for_each_queue([&](Queue& queue) {
    if (Harvest harvest{thread, queue}) {
      harvest.keep_events();
      harvest.sweep(0, kAll, misses_to_find_all(queue));
      const std::uint64_t waited = queue.waited_end.load(std::memory_order_relaxed);
      while (harvest.has_unrecorded(waited) && os::now() < deadline) {
        os::sleep_briefly();
        harvest.sweep(0, waited, kMissesAfterWait);
      }
    }
  });
}

}  // namespace clwitness::layer
