#pragma once

#include <CL/cl.h>

#include "layer/core/command_records.h"
#include "layer/core/recording.h"

// How the counters of finished commands are read, whatever their API. Asking for the status of an
// unfinished command can block until it ends, or make the driver flush. So commands are asked about
// once they should be over: those that the program has waited for, and what they waited for.
namespace clwitness::layer {

// A driver can mark a command complete later than the one behind it, even on an in-order queue.
inline constexpr std::size_t kMissesAfterWait = 16;
inline constexpr std::size_t kNoMissLimit = SIZE_MAX;
inline constexpr std::uint64_t kAll = UINT64_MAX;

// Now and then measures what collecting one queue's events costs.
class CollectionMeter {
 public:
  void start(ThreadState& thread, const QueueState& queue) {
    constexpr std::uint32_t kOneIn = 13;
    if (thread.meter.collecting.settled() && ++thread.collections % kOneIn != 0) return;
    has_own_device_ =
        queue.in_order() && (queue.device_state->record.type & CL_DEVICE_TYPE_CPU) == 0;
    started_ = os::now();
  }
  void note(EventId id, const Counters& counters) {
    constexpr std::uint32_t kSubmitStartEnd = 0b1110;
    if (started_ == 0) return;
    ++events_;
    if (counters.asked < 4 || (counters.absent & kSubmitStartEnd) != 0) return;
    const auto& [queued, submit, start, end, complete] = counters.values;
    if (has_own_device_ && id == next_id_ && submit < previous_end_ && previous_end_ <= start) {
      least_gap_ = std::min(least_gap_, start - previous_end_);
    }
    next_id_ = event_after(id);
    previous_end_ = end;
  }
  void stop(ThreadState& thread) const {
    if (events_ != 0) thread.meter.collecting.note((os::now() - started_) / events_);
    if (least_gap_ != UINT64_MAX) thread.meter.on_device.note(least_gap_);
  }

 private:
  HostTime started_ = 0;
  bool has_own_device_ = false;
  std::uint32_t events_ = 0;
  EventId next_id_ = kUnknownEvent;
  std::uint64_t previous_end_ = 0;
  std::uint64_t least_gap_ = UINT64_MAX;
};

// The sole right to read and release one queue's pending events, for a scope. Where that is not
// granted, as when `patience` has run out, the queue seems to have none.
//
// `Api` derives from it, and has status_of(), collect() and let_go() for one command.
template <typename Api>
class QueueCollector {
 public:
  QueueCollector(const QueueCollector&) = delete;
  QueueCollector& operator=(const QueueCollector&) = delete;

  // Collects those in [first, end) that turn out to be over, giving up at the `misses`-th that is
  // not. Returns whether there were any. All are asked before any is read, so that they are seen
  // complete as early as can be.
  bool sweep(std::uint64_t first, std::uint64_t end, std::size_t misses, bool waited_for = false) {
    const std::span<Pending> all = commands(first, end);
    std::size_t asked = 0;
    bool any = false;
    while (asked < all.size() && misses != 0) {
      Pending& pending = all[asked++];
      if (pending.event == nullptr) continue;
      const std::int32_t status = api().status_of(pending, waited_for);
      if (status == CL_COMPLETE) pending.mark(Pending::kComplete);
      if (status < CL_COMPLETE) api().collect(pending, thread_.stamp(), status);
      if (status > CL_COMPLETE) --misses;
      any |= status <= CL_COMPLETE;
    }
    if (!any) return false;
    const HostTime seen = thread_.stamp();
    for (Pending& pending : all.first(asked)) {
      if (pending.event != nullptr && pending.is(Pending::kComplete))
        api().collect(pending, seen, CL_COMPLETE);
    }
    return true;
  }
  bool sweep_one(std::uint64_t ordinal) { return sweep(ordinal, ordinal + 1, 1); }
  // A command that should be over, and those that then are too.
  void sweep_through(std::uint64_t ordinal) {
    const std::uint64_t end = queue_.implied_end(ordinal);
    sweep(0, end, kMissesAfterWait);
    if (end <= ordinal) sweep_one(ordinal);
  }

  // Abandons the oldest until no more than `kept` are pending.
  void abandon_all_but(std::size_t kept) {
    for (Pending& pending : commands()) {
      if (queue_.pending.size() <= kept) return;
      if (pending.event != nullptr) abandon(pending);
    }
  }

 protected:
  QueueCollector(ThreadState& thread, QueueState& queue, HostTime patience, bool allowed = true)
      : thread_(thread),
        queue_(queue),
        granted_(allowed && queue.pending.size() != 0 &&
                 queue.pending.collector_lock.try_lock_for(patience)) {
    if (!granted_) return;
    meter_.start(thread, queue);
    thread.guarded([&] { queue.pending.take_arrivals(); });
  }
  ~QueueCollector() {
    if (!granted_) return;
    queue_.pending.tidy();
    meter_.stop(thread_);
    if (queue_.references.load(std::memory_order_relaxed) == 0) queue_.pending.release_memory();
    queue_.pending.collector_lock.unlock();
  }

  // Some may have been let go already.
  std::span<Pending> commands(std::uint64_t first = 0, std::uint64_t end = kAll) {
    return granted_ ? queue_.pending.between(first, end) : std::span<Pending>();
  }
  // Null once it has been let go.
  Pending* command(std::uint64_t ordinal) {
    const std::span<Pending> found = commands(ordinal, ordinal + 1);
    return !found.empty() && found.front().event != nullptr ? found.data() : nullptr;
  }

  void abandon(Pending& pending) {
    using field::Completion;
    if (!pending.is(Pending::kRecorded)) {
      write_numbers(thread_.writer, field::Record::kCompletion, thread_.stamp(),
                    {{Completion::kEvent, thread_.writer.reference_to(pending.id)},
                     {Completion::kAbandoned, 1}});
    }
    api().let_go(pending);
  }

  ThreadState& thread_;
  QueueState& queue_;
  const bool granted_;
  CollectionMeter meter_;

 private:
  Api& api() { return static_cast<Api&>(*this); }
};

// The callback may need a lock that the program holds while it makes some harmless call.
inline bool expects_early_callback(const ThreadState& thread) {
  return thread.recording.early_callbacks.load(std::memory_order_relaxed) != 0;
}

// Collects what the command at `place` has waited for, and those before `end` on its queue, and so
// on. A chain of queues may be long and the program's own stack small, so this does not recurse.
template <typename Api>
void collect_upstream(ThreadState& thread, EventPlace place, std::uint64_t end,
                      HostTime patience = kCollectorPatience) {
  std::vector<EventPlace>& places = thread.event_places;
  const std::size_t bottom = places.size();
  const auto stack_dependencies = [&] {
    place.queue->pending.take_dependencies(0, end, places);
    place.queue->pending.take_dependencies(place.ordinal, place.ordinal + 1, places);
  };
  stack_dependencies();
  while (places.size() > bottom) {
    place = places.back();
    places.pop_back();
    if (expects_early_callback(thread)) continue;
    Api(thread, *place.queue, patience).sweep_through(place.ordinal);
    end = place.queue->implied_end(place.ordinal);
    stack_dependencies();
  }
}

}  // namespace clwitness::layer
