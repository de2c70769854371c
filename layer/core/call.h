#pragma once

#include <CL/cl.h>

#include "layer/core/clusters.h"
#include "layer/core/command_records.h"

// What the hooks of every API do with a call. An API's table of events has entries with an `id`, a
// `place()`, `repeated_polls` and a `polled_status`, which is 0 until the first poll.
namespace clwitness::layer {

// The events that one call was given, looked up before it is forwarded: afterwards a handle may be
// overwritten, or released by another thread and reused. They lie on the thread's stack until
// pop(). Collecting may move that, so no span outlasts it.
class EventList {
 public:
  template <typename Table, typename Handle>
  [[gnu::noinline]] static EventList look_up(ThreadState& thread, Table& table, std::size_t count,
                                             const Handle* events) {
    EventList list;
    list.thread_ = &thread;
    list.first_id_ = thread.event_ids.size();
    list.first_place_ = thread.event_places.size();
    for (Handle event : std::span(events, events != nullptr ? count : 0)) {
      const auto entry = table.get(event);
      thread.event_ids.push_back(entry.id);
      if (entry.place().queue != nullptr) thread.event_places.push_back(entry.place());
      // The driver will stop here too, and the count may be wrong.
      if (event == nullptr) break;
    }
    return list;
  }

  std::span<const EventId> ids() const {
    return thread_ != nullptr ? std::span(thread_->event_ids).subspan(first_id_)
                              : std::span<EventId>();
  }
  // Of those that are still pending.
  std::span<const EventPlace> places() const {
    return thread_ != nullptr ? std::span(thread_->event_places).subspan(first_place_)
                              : std::span<EventPlace>();
  }
  [[gnu::always_inline]] void pop() const {
    if (thread_ == nullptr) return;
    thread_->event_ids.resize(first_id_);
    thread_->event_places.resize(first_place_);
  }

 private:
  ThreadState* thread_ = nullptr;
  std::size_t first_id_ = 0;
  std::size_t first_place_ = 0;
};

// One call of the program's, as the trace sees it.
class RecordedCall {
 public:
  RecordedCall(ThreadState& thread, std::uint16_t function)
      : thread_(thread), function_(function) {}

  ThreadState& thread() const { return thread_; }
  std::uint16_t function() const { return function_; }
  CallTimes times() const { return times_; }
  bool in_gap() const { return thread_.cluster.in_gap; }
  bool recording() const { return !thread_.recording.file.stopped(); }

  // The program waits in this call. That is worth a system call to show it as open, where the
  // trace is not mapped.
  void may_block() { may_block_ = true; }
  // It waits for commands: for all of the thread's on `drained`, unless that is null.
  void waits_for(const QueueState* drained) {
    may_block_ = waits_ = true;
    drained_queue_ = drained != nullptr ? drained->id : 0;
  }
  // It is a blocking command. A write need not wait for those before it.
  void blocks_on(const QueueState* queue, std::uint32_t type) {
    const bool reads = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_MAP_BUFFER;
    waits_for(reads && queue != nullptr && queue->in_order() ? queue : nullptr);
  }

  // Around the driver's turn, during which the trace shows the call as open.
  [[gnu::always_inline]] void open() {
    outer_ = thread_.writer.open_call();
    times_.entered = os::now();
    thread_.writer.set_open_call({times_.entered, function_});
    if (may_block_) thread_.writer.sync();
  }
  [[gnu::always_inline]] void close() {
    times_.returned = thread_.stamp();
    thread_.writer.set_open_call(outer_);
  }
  // Once all else is done, and whether or not the call was recorded.
  [[gnu::always_inline]] void settle() const {
    if (waits_) note_wait(thread_, times_, drained_queue_);
  }

  [[gnu::always_inline]] bool write(CallRecord record, const QueueState* queue = nullptr) const {
    thread_.spin = {};
    if (queue != nullptr) {
      thread_.shapes.mention(thread_.writer, *queue);
      record.queue = queue->id;
    }
    return write_call(thread_.writer, times_, function_, record);
  }

  // A poll that repeats the event's last answer is only counted, or a spin would fill the trace.
  // A long spin is recorded now and then, so that a hang shows. Returns where the event is pending.
  template <typename Table>
  EventPlace write_poll(Table& table, const void* event, std::int32_t status) const {
    constexpr HostTime kLongSpin = 50 * kMillisecond;
    const unsigned answer = std::clamp(status, -1, CL_QUEUED) + 2;
    decltype(table.get(event)) before{};
    table.with(event, [&](auto& entry) {
      before = entry;
      entry.repeated_polls = entry.polled_status == answer ? entry.repeated_polls + 1 : 0;
      entry.polled_status = answer;
    });

    Spin& spin = thread_.spin;
    const CallTimes times{spin.since != 0 ? spin.since : times_.entered, times_.returned};
    const bool news = before.id != kUnknownEvent && before.polled_status != answer;
    if (news || (status > CL_COMPLETE && times.returned - times.entered >= kLongSpin)) {
      spin = {};
      if (!news) table.with(event, [](auto& entry) { entry.repeated_polls = 0; });
      write_call(thread_.writer, times, function_,
                 {.kind = CallKind::kPoll,
                  .events = {&before.id, 1},
                  .status = status,
                  .repeats = before.repeated_polls});
    } else if (status > CL_COMPLETE) {
      spin.since = times.entered;
    }
    return before.place();
  }

 private:
  ThreadState& thread_;
  std::uint16_t function_;
  bool may_block_ = false;
  bool waits_ = false;
  std::uint32_t drained_queue_ = 0;
  CallTimes times_;
  OpenCall outer_;
};

// Writes an enqueue call that has returned, and its shape if the chunk lacks it. Only then is
// `describe` called, to return the ShapeDetails. kUnknownEvent when the recording has stopped.
template <typename Describe>
[[gnu::always_inline]] inline EventId write_command(ThreadState& thread, CallTimes times,
                                                    const Shape& shape, std::int32_t result,
                                                    std::span<const EventId> wait_list,
                                                    std::uint32_t odds, Describe describe) {
  const std::uint32_t slot = thread.begin_command(
      times.returned, shape, body_bound_with_events(wait_list.size()), describe);
  if (slot == ShapeSlots::kAbsent) {
    thread.writer.count_unrecorded(1);
    return kUnknownEvent;
  }
  thread.spin = {};
  return write_enqueue(thread.writer, times, slot, result, wait_list, odds);
}

}  // namespace clwitness::layer
