#pragma once

#include <atomic>

#include "layer/core/pending_commands.h"
#include "layer/core/records.h"

// What the recorder keeps of a device and of a queue, whatever their API. Neither is ever
// destroyed, so a pointer to one stays safe; a queue's state may come to serve another queue.
namespace clwitness::layer {

inline std::atomic<std::uint32_t> last_device_id{0};
inline std::atomic<std::uint32_t> last_queue_id{0};

// A program that waits once in this many commands is never probed in between.
inline constexpr std::size_t kFreeBacklog = 1024;

struct DeviceState {
  DeviceRecord record;
  // The TraceFile::number of the file that holds its record for good.
  std::atomic<std::uint32_t> defined_in{0};
};

struct QueueState {
  static constexpr std::uint64_t kOutOfOrder = 1;
  // CL_QUEUE_RECORDABLE_QCOM. What is enqueued there goes into a recording, and does not run.
  static constexpr std::uint64_t kRecordable = 1 << 30;

  std::uint32_t id = 0;
  DeviceState* device_state = nullptr;
  // As the program sees them, in the schema's bits.
  std::atomic<std::uint64_t> properties{0};
  std::atomic<Profiling> profiling{Profiling::kOff};
  std::int32_t refusal = 0;
  std::atomic<std::uint32_t> defined_in{0};
  std::atomic<std::uint32_t> references{0};  // the program's

  PendingCommands pending;
  // The last marker or barrier that waits for all before it comes just before this ordinal.
  std::atomic<std::uint64_t> fence_end{0};
  // When finished commands are next looked for, although nobody has waited.
  std::atomic<std::uint64_t> next_probe_ordinal{0};
  std::atomic<HostTime> upkeep_time{0};
  std::atomic<std::uint64_t> end_at_last_upkeep{0};

  bool in_order() const { return (properties.load(std::memory_order_relaxed) & kOutOfOrder) == 0; }
  bool forced() const { return profiling.load(std::memory_order_relaxed) == Profiling::kForced; }
  bool profiled() const {
    return forced() || profiling.load(std::memory_order_relaxed) == Profiling::kAsked;
  }
  bool is_crowded() const {
    return pending.size() >= kFreeBacklog &&
           pending.end() >= next_probe_ordinal.load(std::memory_order_relaxed);
  }
  // The commands before this ordinal are over once the one at `ordinal` is.
  std::uint64_t implied_end(std::uint64_t ordinal) const {
    if (in_order()) return ordinal + 1;
    const std::uint64_t end = fence_end.load(std::memory_order_relaxed);
    return ordinal + 1 >= end ? end : 0;
  }
};

}  // namespace clwitness::layer
