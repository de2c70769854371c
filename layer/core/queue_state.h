#pragma once

#include <atomic>

#include "layer/core/pending_commands.h"
#include "layer/core/records.h"

// What the recorder keeps of a device and of a queue, whatever their API. Neither is ever
// destroyed, so a pointer to one stays safe; a queue's state may come to serve another queue.
namespace clwitness::layer {

inline std::atomic<std::uint32_t> last_device_id{0};
inline std::atomic<std::uint32_t> last_queue_id{0};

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

  PendingCommands pending;

  bool in_order() const { return (properties.load(std::memory_order_relaxed) & kOutOfOrder) == 0; }
  bool forced() const { return profiling.load(std::memory_order_relaxed) == Profiling::kForced; }
  bool profiled() const {
    return forced() || profiling.load(std::memory_order_relaxed) == Profiling::kAsked;
  }
  QueueRecord record() const {
    return {id, device_state->record.id, properties, profiling, refusal};
  }
};

}  // namespace clwitness::layer
