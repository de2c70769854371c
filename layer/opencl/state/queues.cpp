#include "layer/opencl/state/queues.h"

#include <deque>

namespace clwitness::layer {
namespace {

// A released queue is still reached through its events, so this many are remembered.
constexpr std::size_t kRememberedQueues = 1024;

struct QueueLists {
  std::deque<Queue*> released;
  std::vector<Queue*> busy;
};

// For every change of what follows. The chains are read without it, and each change of them is one
// store, so they are whole in a forked child too.
Lock queues_lock;
std::array<std::atomic<Queue*>, 1 << 14> queue_buckets{};
QueueLists* queue_lists = nullptr;

Lock adoption_lock;

QueueLists& lists() {
  if (queue_lists == nullptr) queue_lists = new QueueLists;
  return *queue_lists;
}

std::atomic<Queue*>& bucket_of(cl_command_queue handle) {
  return queue_buckets[hash_handle(handle) * queue_buckets.size() >> 32];
}

[[gnu::always_inline]] inline Queue* search_bucket(cl_command_queue handle) {
  Queue* queue = bucket_of(handle).load(std::memory_order_acquire);
  while (queue != nullptr && queue->handle.load(std::memory_order_acquire) != handle) {
    queue = queue->next_in_bucket.load(std::memory_order_acquire);
  }
  return queue;
}

void take_out_of_bucket(Queue& queue) {
  if (queue.handle == nullptr) return;
  std::atomic<Queue*>* link = &bucket_of(queue.handle);
  while (*link != nullptr && *link != &queue) link = &link->load()->next_in_bucket;
  if (*link != nullptr) *link = queue.next_in_bucket.load();
  queue.handle = nullptr;
}

void list_as_released(Queue& queue) {
  if (!std::exchange(queue.listed_as_released, true)) lists().released.push_back(&queue);
}

void drop_address(cl_command_queue handle) {
  Queue* queue = handle != nullptr ? search_bucket(handle) : nullptr;
  if (queue == nullptr) return;
  take_out_of_bucket(*queue);
  queue->references = 0;
  list_as_released(*queue);
}

// A queue that nobody is collecting from, and that has nothing to collect.
Queue& unused_queue() {
  constexpr int kMostTries = 8;
  std::deque<Queue*>& released = lists().released;
  for (int tries = 0; tries < kMostTries && released.size() > kRememberedQueues; ++tries) {
    Queue& queue = *released.front();
    released.pop_front();
    queue.listed_as_released = false;
    if (queue.references != 0) continue;
    if (const Locked idle(queue.pending.collector_lock, 0); idle && queue.pending.size() == 0) {
      take_out_of_bucket(queue);
      return queue;
    }
    list_as_released(queue);
  }
  return all_queues.add();
}

[[gnu::noinline]] Queue* search_under_lock(cl_command_queue handle) {
  const Locked locked(queues_lock);
  return search_bucket(handle);
}

}  // namespace

Queue* find_queue(cl_command_queue handle) {
  if (handle == nullptr) return nullptr;
  Queue* queue = search_bucket(handle);
  // The search may have followed a queue that moved to another bucket.
  return queue != nullptr ? queue : search_under_lock(handle);
}

void note_busy(Queue& queue) {
  if (queue.listed_as_busy.load(std::memory_order_relaxed)) return;
  const Locked locked(queues_lock);
  if (!queue.listed_as_busy.exchange(true)) lists().busy.push_back(&queue);
}

std::vector<Queue*> busy_queues() {
  const Locked locked(queues_lock);
  std::erase_if(lists().busy, [](Queue* queue) {
    // In this order, so that note_busy either sees the mark gone or has its command counted.
    queue->listed_as_busy = false;
    queue->listed_as_busy = !queue->pending.empty_for_certain();
    return !queue->listed_as_busy;
  });
  return lists().busy;
}

Queue& register_queue(ThreadState& thread, cl_command_queue handle, QueueSetup setup) {
  Queue* queue = nullptr;
  {
    const Locked locked(queues_lock);
    drop_address(handle);
    queue = &unused_queue();
  }
  queue->id = ++last_queue_id;
  queue->driver = setup.driver;
  queue->device_state = queue->device = setup.device;
  queue->properties = setup.properties;
  queue->profiling = setup.profiling;
  queue->refusal = setup.refusal;
  queue->original = std::move(setup.original);
  queue->refuses_events = false;
  queue->waited_end = queue->pending.end();
  queue->references = 1;
  thread.define(*setup.device);
  thread.define(*queue);

  const Locked locked(queues_lock);
  queue->next_in_bucket = bucket_of(handle).load();
  queue->handle = handle;
  bucket_of(handle) = queue;
  return *queue;
}

void retire_queue(Queue& queue) {
  const Locked locked(queues_lock);
  list_as_released(queue);
}

void forget_queue(cl_command_queue handle) {
  const Locked locked(queues_lock);
  drop_address(handle);
}

Queue* adopt_queue(ThreadState& thread, const Driver& driver, cl_command_queue handle) {
  const auto query = driver.next.clGetCommandQueueInfo;
  const auto device_handle = query_value<cl_device_id>(query, handle, CL_QUEUE_DEVICE);
  if (device_handle == nullptr) return nullptr;
  Device& device = learn_device(driver, device_handle);
  const auto properties = query_value<cl_bitfield>(query, handle, CL_QUEUE_PROPERTIES);

  const Locked adopting(adoption_lock, kCollectorPatience);
  if (!adopting) return nullptr;
  {
    const Locked locked(queues_lock);
    Queue* known = search_bucket(handle);
    if (known != nullptr && known->device == &device &&
        properties == (known->properties | (known->forced() ? CL_QUEUE_PROFILING_ENABLE : 0))) {
      known->references = 1;
      return known;
    }
  }
  const bool profiled = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  return &register_queue(
      thread, handle,
      {&driver, &device, properties, profiled ? Profiling::kAsked : Profiling::kOff});
}

void disown_queues() {
  // Another thread may have been changing them.
  queue_lists = nullptr;
  all_queues.for_each([](Queue& queue) {
    queue.pending.disown();
    queue.waited_end = queue.fence_end = queue.next_probe_ordinal = queue.end_at_last_upkeep = 0;
    queue.listed_as_busy = queue.listed_as_released = false;
  });
}

}  // namespace clwitness::layer
