#include "layer/opencl/state/queues.h"

#include "layer/opencl/harvest/occasions.h"

namespace clwitness::layer {
namespace {

std::atomic<std::uint32_t> queue_count{0};
Lock adoption_lock;

}  // namespace

void Queue::add_upstream(Queue* other) {
  for (const std::atomic<Queue*>& slot : upstream) {
    if (slot.load(std::memory_order_relaxed) == other) return;
  }
  for (std::atomic<Queue*>& slot : upstream) other = slot.exchange(other);
}

void define_queue(ThreadState& thread, Queue& queue) {
  const Locked locked(thread.recording.definitions);
  define_device(thread, *queue.device);
  write_queue(thread.writer, {queue.id, queue.device->record.id, queue.properties, queue.profiling,
                              queue.refusal});
  queue.defined_in.store(&thread.recording, std::memory_order_release);
}

Queue& register_queue(ThreadState& thread, cl_command_queue handle, QueueSetup setup) {
  Queue& queue = known_queues.find_or_add(
      hash_handle(handle), [&](const Queue& known) { return known.handle == handle; },
      [&](Queue& fresh) { fresh.handle = handle; });
  // Some drivers destroy a queue whose events are still alive.
  harvest_before_reuse(thread, queue);
  {
    const Locked locked(queue.pending.harvest_lock, kHarvestPatience);
    static_cast<QueueSetup&>(queue) = std::move(setup);
    queue.id = ++queue_count;
  }
  queue.refuses_events = false;
  for (std::atomic<Queue*>& slot : queue.upstream) slot = nullptr;
  define_queue(thread, queue);
  queue.references.store(1, std::memory_order_release);
  return queue;
}

void forget_queue(ThreadState& thread, cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  if (queue == nullptr) return;
  harvest_before_reuse(thread, *queue);
  queue->profiling = Profiling::kOff;
  queue->creator = nullptr;
}

Queue* adopt_queue(ThreadState& thread, const Driver& driver, cl_command_queue handle) {
  const auto query = driver.next.clGetCommandQueueInfo;
  const auto device_handle = query_value<cl_device_id>(query, handle, CL_QUEUE_DEVICE);
  if (device_handle == nullptr) return nullptr;
  Device& device = learn_device(driver, device_handle);
  const auto properties = query_value<cl_bitfield>(query, handle, CL_QUEUE_PROPERTIES);

  const Locked locked(adoption_lock, kHarvestPatience);
  if (!locked) return nullptr;
  Queue* known = find_queue(handle);
  if (known != nullptr && known->device == &device &&
      properties == (known->properties | (known->forced() ? CL_QUEUE_PROFILING_ENABLE : 0))) {
    known->references = 1;
    return find_live_queue(thread, handle);
  }
  const bool profiled = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  return &register_queue(
      thread, handle,
      {&driver, &device, properties, profiled ? Profiling::kAsked : Profiling::kOff});
}

}  // namespace clwitness::layer
