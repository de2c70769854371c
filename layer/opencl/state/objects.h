#pragma once

#include <cstdlib>

#include "layer/core/handle_table.h"
#include "layer/core/recording.h"
#include "layer/opencl/state/queues.h"

// The program's events, kernels, memory objects and command buffers. Drivers reuse an address at
// once, so an entry is either replaced when an object is made or erased at its last release.
namespace clwitness::layer {

struct EventEntry {
  EventId id;
  Queue* queue;  // null for a user event
  // Its device, if the program did not ask for its counters but the layer did.
  Device* masked_on;
  std::uint64_t ordinal : 56;
  std::uint64_t held : 1;           // the layer has a reference of its own
  std::uint64_t polled_status : 3;  // the last answer that was recorded; 0 for none
  std::uint32_t repeated_polls;
  std::uint16_t references;  // the program's
  std::uint16_t callbacks;   // the program's, which have not yet returned

  EventPlace place() const { return {held ? queue : nullptr, ordinal}; }
  bool unreachable() const { return references == 0 && callbacks == 0; }
};

struct MemoryEntry {
  std::uint64_t id;
  std::uint32_t retains;  // the program's references, less the first
};

struct CommandBufferEntry {
  cl_command_queue first_queue;
  std::uint32_t queue_count;
};

inline HandleTable<EventEntry, 16384> event_table;
inline HandleTable<SharedKernelName, 2048> kernel_table;
inline HandleTable<MemoryEntry, 4096> memory_table;
inline HandleTable<CommandBufferEntry, 1024> command_buffer_table;

bool allocate_object_tables();

inline void count_event_retain(cl_event event) {
  event_table.with(event, [](EventEntry& entry) { ++entry.references; });
}

inline void count_event_release(cl_event event) {
  event_table.erase_if(event, [](EventEntry& entry) {
    if (entry.references != 0) --entry.references;
    return entry.unreachable();
  });
}

// How many references to events the program holds, to show a leak. Threads share a count only now
// and then, and never while they release what they take.
void publish_event_references(ThreadState& thread) noexcept;
inline void count_event_references(ThreadState& thread, int change) {
  if (std::abs(thread.event_references += change) >= 64) publish_event_references(thread);
}

// Null for a kernel that the layer has not learnt. The thread's next lookup may change it.
[[gnu::always_inline]] inline const SharedKernelName& find_kernel(ThreadState& thread,
                                                                  cl_kernel kernel) {
  return thread.recent_kernels.name_of(kernel, [kernel] { return kernel_table.get(kernel); });
}

// Asks the driver, so `kernel` must be valid.
SharedKernelName learn_kernel(const Driver& driver, cl_kernel kernel);

// Asks the driver about a kernel that it has just accepted on `queue`, unless the trace has the
// answers already.
void record_kernel_facts(ThreadState& thread, const Driver& driver, cl_kernel kernel,
                         const KernelName& name, cl_command_queue queue, const Device& device,
                         const Shape& launch);

// The sizes of the memory objects that the program has let go of, which its events may keep alive.
inline std::atomic<std::uint64_t> released_bytes{0};

// Gives a new id to an object that has none. The handle need not be valid.
std::uint64_t memory_id(cl_mem memory);
// Empty when the object with that id has been released.
MemoryRecord describe_memory(const Driver& driver, cl_mem memory, std::uint64_t id);

}  // namespace clwitness::layer
