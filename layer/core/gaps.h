#pragma once

#include "layer/core/recording.h"

// How an API's hooks keep to the budget. While `recording.budget.in_gap()`, an enqueue call is only
// counted, and other calls are recorded only if they concern a command that was.
namespace clwitness::layer {

// What tells a kernel, or another sort of command, from the rest. Never 0.
inline std::uint64_t kind_of(const Shape& shape, const QueueState& queue) {
  return shape.kernel ^ (std::uint64_t{queue.device_state->record.id} << 16 | shape.function);
}

enum class Treatment : std::uint8_t {
  kRecord,
  kCount,
  // The call's duration is wanted too, for the device's EventCost.
  kCountAndTime,
};

// Reads the clock, and may end the gap.
Treatment reconsider_gap(ThreadState& thread, Rarity rarity);

// For an enqueue call in a gap, before it is forwarded.
inline Treatment treatment_in_gap(ThreadState& thread, std::uint64_t kind) {
  const Rarity rarity = thread.skipped.rarity_of(kind);
  return rarity == Rarity::kCommon && thread.skipped.until_clock-- != 0
             ? Treatment::kCount
             : reconsider_gap(thread, rarity);
}

// For a call that was to be counted and has succeeded. `describe` is as for write_command. False
// when the gap has ended meanwhile, and the command must be written after all.
template <typename Describe>
[[gnu::always_inline]] inline bool count_command(ThreadState& thread, const Shape& shape,
                                                 Describe describe) {
  if (!thread.recording.budget.in_gap()) return false;
  if (!thread.skipped.count(shape)) [[unlikely]] {
    thread.skipped.add(shape, describe(), thread.writer, thread.shapes);
  }
  // Nothing will write the count later.
  if (thread.recording.file.ending() != Ending::kNone) [[unlikely]] {
    thread.skipped.write(thread.writer, thread.shapes, os::now());
  }
  return true;
}

// The rest are for a limited budget only.

// For a command that got an event of the layer's.
void charge_event(ThreadState& thread, DeviceState& device, CallTimes times, bool blocking);
// At the end of a hook. `returned` is when the driver did, or 0 if the call was not recorded.
// A `boundary` is a call in which the program waited.
void settle_call(ThreadState& thread, HostTime returned, bool boundary);

}  // namespace clwitness::layer
