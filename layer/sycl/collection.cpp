#include "layer/sycl/collection.h"

#include <algorithm>

#include "layer/core/command_records.h"

namespace clwitness::layer::sycl {
namespace {

enum CounterIndex : std::uint8_t { kQueued, kSubmit, kStart, kEnd };

// A driver can mark a command complete later than the one behind it, even on an in-order queue.
constexpr std::size_t kMissesAfterWait = 16;
constexpr std::size_t kNoMissLimit = SIZE_MAX;
constexpr std::uint64_t kAll = UINT64_MAX;

constexpr std::size_t kLeastUpkeepGap = 1024;
// Of one queue. The table of events has room for these.
constexpr std::size_t kMaxBacklog = 32 << 10;

// What SYCL's get_profiling_info gives: never QUEUED, and never the driver's SUBMIT but for a tag.
Counters read_counters(const Runtime& runtime, const Pending& pending, std::int32_t status) {
  Counters counters{
      .asked = kEnd + 1, .absent = (1U << (kEnd + 1)) - 1, .values = {}, .results = {}};
  if (status != 0 || !pending.is(Pending::kProfiled)) return counters;
  const EventEntry entry = event_table.get(pending.event);
  for (std::size_t i = entry.timing == Timing::kTag ? kSubmit : kStart; i <= kEnd; ++i) {
    counters.values[i] = Counters::kUnwritten;
    const Result result = runtime.read_counter(pending.event, i, counters.values[i]);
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

}  // namespace

void Collection::hold(Queue& queue, Handle event, EventEntry entry, bool profiled) {
  // Under the entry's lock, so that another thread that collects it finds the entry made.
  event_table.with_new_or_old(event, [&](EventEntry& stored) {
    entry.place = {&queue, queue.pending.add(event, entry.id, profiled ? Pending::kProfiled : 0)};
    entry.held = true;
    ++entry.references;
    stored = entry;
  });
}

template <typename Work>
void Collection::with_pending(QueueState& queue, std::uint64_t first, std::uint64_t end,
                              Work work) {
  if (queue.pending.size() == 0) return;
  const Locked locked(queue.pending.collector_lock, kCollectorPatience);
  if (!locked) return;
  thread_.introduce();
  queue.pending.take_arrivals();
  meter_ = {};
  meter_.start(thread_, queue);
  work(queue.pending.between(first, end));
  meter_.stop(thread_);
  queue.pending.tidy();
}

std::optional<std::int32_t> Collection::final_status(const Pending& pending) {
  if (pending.event == nullptr) return std::nullopt;
  const auto status = ask_privately(thread_, [&] { return runtime_.status_of(pending.event); });
  return status && *status <= 0 ? status : std::nullopt;
}

void Collection::let_go(QueueState& queue, Pending& pending) {
  Handle event = pending.event;
  event_table.erase_if(event, [](EventEntry& entry) {
    entry.held = false;
    return --entry.references == 0;
  });
  queue.pending.remove(pending);
  runtime_.release_event(event);
}

void Collection::collect(QueueState& queue, Pending& pending, HostTime seen, std::int32_t status) {
  const Counters counters =
      ask_privately(thread_, [&] { return read_counters(runtime_, pending, status); });
  meter_.note(pending.id, counters);
  write_completion(thread_.writer, seen, pending.id, status, counters);
  let_go(queue, pending);
}

void Collection::abandon(QueueState& queue, Pending& pending) {
  if (pending.event == nullptr) return;
  write_abandonment(thread_.writer, thread_.stamp(), pending.id);
  let_go(queue, pending);
}

void Collection::sweep(QueueState& queue, std::span<Pending> commands, std::size_t misses) {
  // All are asked before any is read, so that they are seen complete as early as can be.
  std::vector<std::pair<Pending*, std::int32_t>> over;
  for (Pending& pending : commands) {
    if (const auto status = final_status(pending)) {
      over.emplace_back(&pending, *status);
    } else if (pending.event != nullptr && --misses == 0) {
      break;
    }
  }
  if (over.empty()) return;
  const HostTime seen = thread_.stamp();
  for (const auto& [pending, status] : over) collect(queue, *pending, seen, status);
}

// Waiting for a command is also waiting for what it depended on, on other queues.
void Collection::sweep_dependencies(QueueState& queue, std::uint64_t end) {
  std::vector<EventPlace> places;
  queue.pending.take_dependencies(0, end, places);
  while (!places.empty()) {
    const EventPlace place = places.back();
    places.pop_back();
    const std::uint64_t first = place.queue->in_order() ? 0 : place.ordinal;
    with_pending(*place.queue, first, place.ordinal + 1,
                 [&](auto commands) { sweep(*place.queue, commands, kMissesAfterWait); });
    place.queue->pending.take_dependencies(first, place.ordinal + 1, places);
  }
}

void Collection::after_finish(Queue& queue, std::uint64_t end) {
  with_pending(queue, 0, end, [&](auto commands) { sweep(queue, commands, kNoMissLimit); });
  sweep_dependencies(queue, end);
}

void Collection::after_wait(std::span<const EventPlace> places) {
  for (const EventPlace& place : places) {
    with_pending(*place.queue, place.ordinal, place.ordinal + 1,
                 [&](auto commands) { sweep(*place.queue, commands, 1); });
  }
  // These get a later time, so they must come second.
  for (const EventPlace& place : places) {
    with_pending(*place.queue, 0, place.ordinal,
                 [&](auto commands) { sweep(*place.queue, commands, kMissesAfterWait); });
    sweep_dependencies(*place.queue, place.ordinal + 1);
  }
}

void Collection::after_enqueue(Queue& queue, HostTime now) {
  const std::uint64_t end = queue.pending.end();
  const bool crowded = queue.pending.size() >= kLeastUpkeepGap && end >= queue.upkeep_ordinal;
  if (!crowded && now < queue.upkeep_time) return;
  // A short backlog is asked only about commands that have had a whole interval to finish.
  const std::uint64_t overdue = queue.end_at_last_upkeep.exchange(end);
  queue.upkeep_time = now + kUpkeepInterval;
  with_pending(queue, 0, crowded ? end : overdue, [&](std::span<Pending> commands) {
    sweep(queue, commands, queue.in_order() ? 1 : kNoMissLimit);
    for (Pending& pending : commands) {
      if (queue.pending.size() > kMaxBacklog) abandon(queue, pending);
    }
  });
  queue.upkeep_ordinal = end + std::max(queue.pending.size(), kLeastUpkeepGap);
}

void Collection::release_unshared(Queue& queue, std::uint64_t first, std::uint64_t end) {
  with_pending(queue, first, end, [&](std::span<Pending> commands) {
    sweep(queue, commands, kNoMissLimit);
    for (Pending& pending : commands) {
      if (event_table.get(pending.event).references <= 1) abandon(queue, pending);
    }
  });
}

void Collection::release_all() {
  for (Queue* queue : all_queues()) {
    with_pending(*queue, 0, kAll, [&](std::span<Pending> commands) {
      sweep(*queue, commands, kNoMissLimit);
      for (Pending& pending : commands) abandon(*queue, pending);
    });
  }
}

}  // namespace clwitness::layer::sycl
