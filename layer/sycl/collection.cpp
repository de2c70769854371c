#include "layer/sycl/collection.h"

#include <algorithm>

namespace clwitness::layer::sycl {
namespace {

enum CounterIndex : std::uint8_t { kQueued, kSubmit, kStart, kEnd };

// Of one queue. The table of events has room for these.
constexpr std::size_t kMaxBacklog = 32 << 10;

// What SYCL's get_profiling_info gives: never QUEUED, and never the driver's SUBMIT but for a tag.
Counters read_counters(const Pending& pending, std::int32_t status) {
  Counters counters{
      .asked = kEnd + 1, .absent = (1U << (kEnd + 1)) - 1, .values = {}, .results = {}};
  if (status != 0 || !pending.is(Pending::kProfiled)) return counters;
  const EventEntry entry = event_table.get(pending.event);
  for (std::size_t i = entry.timing == Timing::kTag ? kSubmit : kStart; i <= kEnd; ++i) {
    counters.values[i] = Counters::kUnwritten;
    const Result result = runtime().read_counter(pending.event, i, counters.values[i]);
    if (result != kSuccess && entry.timing == Timing::kGraph) return counters;
    counters.results[i] = result;
    counters.absent &= ~(1U << i);
  }
  if (entry.submit.asked != 0) {
    counters.values[kSubmit] = entry.submit.value;
    counters.absent &= ~(1U << kSubmit);
  }
  return counters;
}

class Collector : public QueueCollector<Collector> {
 public:
  Collector(ThreadState& thread, QueueState& queue, HostTime patience = kCollectorPatience)
      : QueueCollector(thread, queue, patience) {
    if (granted_) thread.introduce();
  }

  void abandon_unshared(std::uint64_t first, std::uint64_t end) {
    for (Pending& pending : commands(first, end)) {
      if (pending.event != nullptr && event_table.get(pending.event).references <= 1)
        abandon(pending);
    }
  }

 private:
  friend QueueCollector;

  // Asks the runtime something without the OpenCL recorder taking it for the program's question.
  template <typename Ask>
  auto ask_privately(Ask ask) {
    thread_.own_query = true;
    const auto answer = ask();
    thread_.own_query = false;
    return answer;
  }

  std::int32_t status_of(const Pending& pending, bool /*waited_for*/) {
    return ask_privately([&] { return runtime().status_of(pending.event); });
  }

  void collect(Pending& pending, HostTime seen, std::int32_t status) {
    const Counters counters = ask_privately([&] { return read_counters(pending, status); });
    meter_.note(pending.id, counters);
    write_completion(thread_.writer, seen, pending.id, status, counters);
    let_go(pending);
  }

  void let_go(Pending& pending) {
    Handle event = pending.event;
    event_table.erase_if(event, [](EventEntry& entry) {
      entry.held_at = {};
      return --entry.references == 0;
    });
    queue_.pending.remove(pending);
    runtime().release_event(event);
  }
};

}  // namespace

void hold_event(Queue& queue, Handle event, EventEntry entry, bool profiled) {
  // Under the entry's lock, so that another thread that collects it finds the entry made.
  event_table.with_new_or_old(event, [&](EventEntry& stored) {
    entry.held_at = {&queue, queue.pending.add(event, entry.id, profiled ? Pending::kProfiled : 0)};
    ++entry.references;
    stored = entry;
  });
}

void collect_after_finish(ThreadState& thread, Queue& queue, std::uint64_t end) {
  Collector(thread, queue).sweep(0, end, kNoMissLimit);
  collect_upstream<Collector>(thread, {&queue, end - 1}, end);
}

void collect_after_wait(ThreadState& thread, std::span<const EventPlace> places) {
  for (const EventPlace& place : places) Collector(thread, *place.queue).sweep_one(place.ordinal);
  // These get a later time, so they must come second.
  for (const EventPlace& place : places) {
    Collector(thread, *place.queue).sweep(0, place.ordinal, kMissesAfterWait);
    collect_upstream<Collector>(thread, place, place.ordinal + 1);
  }
}

void collect_after_enqueue(ThreadState& thread, Queue& queue, HostTime now) {
  const bool crowded = queue.is_crowded();
  if (!crowded && now < queue.upkeep_time) return;
  // A short backlog is asked only about commands that have had a whole interval to finish.
  const std::uint64_t end = queue.pending.end();
  const std::uint64_t overdue = queue.end_at_last_upkeep.exchange(end);
  queue.upkeep_time = now + kUpkeepInterval;
  Collector collector(thread, queue);
  collector.sweep(0, crowded ? end : overdue, queue.in_order() ? 1 : kNoMissLimit);
  collector.abandon_all_but(kMaxBacklog);
  queue.next_probe_ordinal = end + std::max(queue.pending.size(), kFreeBacklog);
}

void release_unshared(ThreadState& thread, QueueState& queue, std::uint64_t first,
                      std::uint64_t end) {
  Collector collector(thread, queue);
  collector.sweep(first, end, kNoMissLimit);
  collector.abandon_unshared(first, end);
}

void release_all(ThreadState& thread) {
  all_queues.for_each([&](Queue& queue) {
    Collector collector(thread, queue);
    collector.sweep(0, kAll, kNoMissLimit);
    collector.abandon_all_but(0);
  });
}

}  // namespace clwitness::layer::sycl
