#pragma once

#include "layer/core/recording.h"

// How an API's hooks keep to the budget. A thread's commands come in clusters, which end at a wait.
// While `thread.cluster.in_gap`, an enqueue call may be only counted, and other calls are recorded
// only if they concern a command that was not.
namespace clwitness::layer {

void next_cluster(ThreadState& thread);
// Does nothing unless one is under way.
void end_cluster(ThreadState& thread);

// For an enqueue call, before it is forwarded. The shape has its function, kernel and outer queue.
[[gnu::always_inline]] inline Choice choose_treatment(ThreadState& thread, const Shape& shape,
                                                      const QueueState& queue, bool has_event) {
  Cluster& cluster = thread.cluster;
  // What a runtime makes of a command fares like that command.
  if (shape.outer_queue != 0) return thread.outer_choice;
  if (cluster.commands == cluster.limit) [[unlikely]]
    next_cluster(thread);
  ++cluster.commands;
  cluster.with_own_event += has_event ? 1 : 0;
  const std::uint64_t device = queue.device_state->record.id;
  return thread.sampler.choose(shape.kernel ^ (device << 16 | shape.function), has_event);
}

// For a call that was to be counted and has succeeded. `describe` is as for write_command.
template <typename Describe>
[[gnu::always_inline]] inline void count_command(ThreadState& thread, const Shape& shape,
                                                 Describe describe) {
  const CallSite* site = shape.outer_queue == 0 ? thread.annotations.take_call_site() : nullptr;
  if (!thread.skipped.count(shape, site)) [[unlikely]] {
    thread.skipped.add(shape, site, describe(), thread);
  }
  // Nothing will write the count later.
  if (!thread.cluster.in_gap || thread.recording.file.ending() != Ending::kNone) [[unlikely]] {
    thread.skipped.write(thread, os::now());
  }
}

void measure_command(ThreadState& thread, const Shape& shape, CallTimes times);

// For a command that was recorded, once all is done but collecting.
[[gnu::always_inline]] inline void charge_command(ThreadState& thread, const Shape& shape,
                                                  CallTimes times) {
  if (shape.outer_queue != 0) return;
  Cluster& cluster = thread.cluster;
  ++cluster.recorded[static_cast<std::size_t>(shape.event)];
  if (cluster.until_measured-- == 0) [[unlikely]]
    measure_command(thread, shape, times);
}

// At the end of a call in which the program waited for commands. `times` are 0 if it was not
// recorded. `drained` is the id of a queue that now has none of the thread's commands, or 0.
void note_wait(ThreadState& thread, CallTimes times, std::uint32_t drained) noexcept;

}  // namespace clwitness::layer
