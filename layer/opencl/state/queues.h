#pragma once

#include <vector>

#include "layer/opencl/state/devices.h"

namespace clwitness::layer {

// When the driver was given another list of properties than the program's.
struct OriginalProperties {
  decltype(&clCreateCommandQueueWithProperties) creator = nullptr;
  // With its terminator; empty for a null list.
  std::vector<cl_queue_properties> list;
};

// How a queue was made.
struct QueueSetup {
  const Driver* driver = nullptr;
  Device* device = nullptr;
  cl_command_queue_properties properties = 0;  // as the program sees them
  Profiling profiling = Profiling::kOff;
  cl_int refusal = CL_SUCCESS;
  OriginalProperties original;
};

// All that the layer knows about one queue. It outlasts the queue, as events do, and serves
// another once many more have been released. Its ordinals go on counting, so an EventPlace from
// before names nothing.
struct alignas(64) Queue : QueueState {
  std::atomic<cl_command_queue> handle{nullptr};
  const Driver* driver = nullptr;
  Device* device = nullptr;
  OriginalProperties original;
  std::atomic<bool> refuses_events{false};

  // The program has waited for the commands before this ordinal.
  std::atomic<std::uint64_t> waited_end{0};
  // As of the last upkeep; see collection_points.h.
  std::atomic<std::uint64_t> released_bytes_seen{0};

  // For the lists in queues.cpp.
  std::atomic<Queue*> next_in_bucket{nullptr};
  std::atomic<bool> listed_as_busy{false};
  bool listed_as_released = false;
};

inline Queue& queue_at(EventPlace place) { return static_cast<Queue&>(*place.queue); }

// Also finds a queue that the program has released lately.
Queue* find_queue(cl_command_queue handle);

// A queue that the program holds; otherwise null.
inline Queue* find_live_queue(cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  return queue != nullptr && queue->references.load(std::memory_order_acquire) != 0 ? queue
                                                                                    : nullptr;
}

inline GrowOnlyList<Queue> all_queues;

// Must follow each addition to the queue's pending commands.
void note_busy(Queue& queue);
// Those with pending commands. Its cost does not depend on how many others there are.
std::vector<Queue*> busy_queues();

// For a queue that has just been made.
Queue& register_queue(ThreadState& thread, cl_command_queue handle, QueueSetup setup);
// The program has given up its last reference.
void retire_queue(Queue& queue);
// The address now belongs to another queue.
void forget_queue(cl_command_queue handle);

// For a valid queue that is not live: one made by an unknown extension, or one that the program
// released and then got back from an event. Null when the driver will not describe it.
Queue* adopt_queue(ThreadState& thread, const Driver& driver, cl_command_queue handle);

// For a forked child, which keeps its parent's queues but not their events.
void disown_queues();

}  // namespace clwitness::layer
