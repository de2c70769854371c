#pragma once

#include <optional>
#include <vector>

#include "layer/opencl/state/devices.h"
#include "layer/opencl/state/grow_only_set.h"
#include "layer/opencl/state/handle_table.h"
#include "layer/opencl/state/pending_events.h"

namespace clwitness::layer {

// How a queue was made.
struct QueueSetup {
  const Driver* driver = nullptr;
  Device* device = nullptr;
  cl_command_queue_properties properties = 0;  // as the program sees them
  Profiling profiling = Profiling::kOff;
  cl_int refusal = CL_SUCCESS;
  // When the driver was given another list than the program's: the function that took it, and the
  // program's list with its terminator, empty for a null one.
  decltype(&clCreateCommandQueueWithProperties) creator = nullptr;
  std::vector<cl_queue_properties> property_list;
};

// All that the layer knows about one queue address. It outlasts the queue, as events do, and is
// set up afresh when the address is used again.
struct alignas(64) Queue : QueueSetup {
  cl_command_queue handle = nullptr;
  std::uint32_t id = 0;
  std::atomic<std::uint32_t> references{0};  // the program's
  std::atomic<const Recording*> defined_in{nullptr};
  std::atomic<bool> refuses_events{false};
  // Queues whose events this one's commands waited for.
  std::array<std::atomic<Queue*>, 4> upstream{};

  PendingEvents pending;
  // The program has waited for the commands before this ordinal.
  std::atomic<std::uint64_t> waited_end{0};
  // Upkeep is due at this ordinal or at this time, whichever comes first.
  std::atomic<std::uint64_t> upkeep_ordinal{kLeastUpkeepGap};
  std::atomic<HostTime> upkeep_time{0};
  std::atomic<std::uint64_t> end_at_last_upkeep{0};

  bool in_order() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool forced() const { return profiling == Profiling::kForced; }
  bool profiled() const { return forced() || profiling == Profiling::kAsked; }
  void add_upstream(Queue* other);
};

inline GrowOnlySet<Queue, 256> known_queues;

// Also finds a queue that the program has released.
inline Queue* find_queue(cl_command_queue handle) {
  return known_queues.find(hash_handle(handle),
                           [&](const Queue& queue) { return queue.handle == handle; });
}

template <typename Visit>
void for_each_queue(Visit visit) {
  known_queues.for_each(visit);
}

// Writes the queue's record, again if need be, and before it the device's.
void define_queue(ThreadState& thread, Queue& queue);

// A queue that the program holds, defined in the thread's trace; otherwise null.
inline Queue* find_live_queue(ThreadState& thread, cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  if (queue == nullptr || queue->references.load(std::memory_order_acquire) == 0) return nullptr;
  if (queue->defined_in.load(std::memory_order_acquire) != &thread.recording) {
    define_queue(thread, *queue);
  }
  return queue;
}

// For a queue that has just been made.
Queue& register_queue(ThreadState& thread, cl_command_queue handle, QueueSetup setup);

// The address now belongs to a queue that the layer leaves alone.
void forget_queue(ThreadState& thread, cl_command_queue handle);

// For a valid queue that is not live: one made by an unknown extension, or one that the program
// released and then got back from an event. Null when the driver will not describe it.
Queue* adopt_queue(ThreadState& thread, const Driver& driver, cl_command_queue handle);

}  // namespace clwitness::layer
