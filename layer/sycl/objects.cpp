#include "layer/sycl/objects.h"

#include "layer/core/lifetime.h"
#include "layer/core/log.h"

namespace clwitness::layer::sycl {
namespace {

GrowOnlyList<Device> devices;

}  // namespace

Device& learn_device(const Call& call, Handle handle) {
  Device& device = devices.find_or_add(
      [&](const Device& known) { return known.handle == handle; },
      [&](Device& fresh) {
        fresh.handle = handle;
        fresh.record = runtime().describe_device(handle);
        fresh.record.id = ++last_device_id;
        fresh.supports_profiling = runtime().supports_profiling(handle);
        fresh.shares_host_memory = runtime().shares_host_memory(handle);
        const Settings& settings = call.thread().recording.settings;
        const bool staged = settings.serialize || !settings.repair.empty();
        fresh.left_to_opencl = staged && fresh.on_opencl();
        if (staged && !fresh.on_opencl()) {
          log_warning("--serialize and --repair do nothing for {}: its SYCL backend is not OpenCL",
                      fresh.record.name);
        }
        close_trace_at_exit();
      });
  if (device.defined_in.load(std::memory_order_acquire) == 0 && !device.left_to_opencl) {
    call.thread().define(device);
  }
  return device;
}

Queue& make_queue(Device& device) {
  Queue* unused = all_queues.find([](Queue& old) {
    return !old.taken && old.pending.size() == 0 && !old.taken.exchange(true);
  });
  Queue& queue = unused != nullptr ? *unused : all_queues.add();
  queue.references = 1;
  queue.id = ++last_queue_id;
  queue.device_state = queue.device = &device;
  queue.takes_events = true;
  return queue;
}

void look_up_events(Call& call) {
  call.events = EventList::look_up(call.thread(), event_table, call.or_zero(kEventCount),
                                   call.or_zero(kEvents));
}

}  // namespace clwitness::layer::sycl
