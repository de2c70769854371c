#pragma once

#include "layer/core/command_records.h"
#include "layer/core/recording.h"

namespace clwitness::layer {

// Writes an enqueue call that has returned, and its shape if the chunk lacks it. Only then is
// `describe` called, to return the ShapeDetails. kUnknownEvent when the recording has stopped.
template <typename Describe>
[[gnu::always_inline]] inline EventId write_command(ThreadState& thread, CallTimes times,
                                                    const Shape& shape, std::int32_t result,
                                                    std::span<const EventId> wait_list,
                                                    std::uint32_t odds, Describe describe) {
  ChunkWriter& writer = thread.writer;
  const bool annotated = thread.annotations.any() && shape.outer_queue == 0;
  const std::size_t bound = ChunkWriter::record_bound(body_bound_with_events(wait_list.size())) +
                            (annotated ? thread.annotations.bound() : 0);
  const std::uint32_t slot = thread.shapes.slot_for(writer, times.returned, shape, bound, describe);
  if (slot == ShapeSlots::kAbsent) return kUnknownEvent;
  if (annotated) thread.annotations.write(writer, times.returned);
  thread.spin = {};
  return write_enqueue(writer, times, slot, result, wait_list, odds);
}

}  // namespace clwitness::layer
