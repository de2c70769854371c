#include "layer/sycl/objects.h"

#include <algorithm>

#include "layer/core/grow_only_set.h"
#include "layer/core/lifetime.h"
#include "layer/core/log.h"

namespace clwitness::layer::sycl {
namespace {

GrowOnlySet<Device, 16> devices;

Lock queues_lock;
std::vector<Queue*>& queues() {
  static auto& all = *new std::vector<Queue*>;
  return all;
}

Queue& take_unused_queue() {
  const Locked locked(queues_lock);
  const auto unused = std::ranges::find_if(
      queues(), [](Queue* queue) { return !queue->taken && queue->pending.size() == 0; });
  Queue& queue = unused != queues().end() ? **unused : *queues().emplace_back(new Queue);
  queue.taken = true;
  queue.references = 1;
  return queue;
}

}  // namespace

Device& learn_device(const Call& call, Handle handle) {
  Device& device = devices.find_or_add(
      hash_handle(handle), [&](const Device& known) { return known.handle == handle; },
      [&](Device& fresh) {
        fresh.handle = handle;
        fresh.record = call.runtime->describe_device(handle);
        fresh.record.id = ++last_device_id;
        fresh.supports_profiling = call.runtime->supports_profiling(handle);
        fresh.shares_host_memory = call.runtime->shares_host_memory(handle);
        const Settings& settings = call.thread->recording.settings;
        const bool staged = settings.serialize || !settings.repair.empty();
        fresh.left_to_opencl = staged && fresh.on_opencl();
        if (staged && !fresh.on_opencl()) {
          log_warning("--serialize and --repair do nothing for {}: its SYCL backend is not OpenCL",
                      fresh.record.name);
        }
        close_trace_at_exit();
      });
  if (device.defined_in.load(std::memory_order_acquire) == 0 && !device.left_to_opencl) {
    call.thread->define(device);
  }
  return device;
}

Queue& make_queue(Device& device) {
  Queue& queue = take_unused_queue();
  queue.id = ++last_queue_id;
  queue.device_state = queue.device = &device;
  queue.takes_events = true;
  return queue;
}

std::vector<Queue*> all_queues() {
  const Locked locked(queues_lock);
  return queues();
}

void look_up_events(Call& call) {
  call.event_ids.clear();
  call.event_places.clear();
  const auto* events = call.argument_or_zero<const Handle*>(Parameter::kEvents);
  if (events == nullptr) return;
  const auto count = call.argument_or_zero<std::uint32_t>(Parameter::kEventCount);
  for (Handle event : std::span(events, count)) {
    const EventEntry entry = event_table.get(event);
    call.event_ids.push_back(entry.id);
    if (entry.held) call.event_places.push_back(entry.place);
  }
}

}  // namespace clwitness::layer::sycl
