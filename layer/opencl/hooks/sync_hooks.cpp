#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/bodies.h"

namespace clwitness::layer {

cl_int flush(Call& call, decltype(&clFlush) real, cl_command_queue handle) {
  if (call.in_gap()) return call.forward(real, handle);
  const Queue* queue = find_live_queue(handle);
  const std::uint32_t id = queue != nullptr ? queue->id : 0;
  const cl_int result = call.timed(real, handle);
  Spin& spin = call.thread().spin;
  if (result == CL_SUCCESS && spin.since != 0 && spin.flushed_queue == id) return result;
  call.record([&] { call.write({.kind = CallKind::kFlush, .result = result}, queue); });
  spin.flushed_queue = id;
  return result;
}

cl_int finish(Call& call, decltype(&clFinish) real, cl_command_queue handle) {
  Queue* queue = find_queue(handle);
  const Queue* live = queue != nullptr && queue->references != 0 ? queue : nullptr;
  // What other threads enqueue from here on is not covered.
  const std::uint64_t end = queue != nullptr ? queue->pending.end() : 0;
  call.waits_for(live);
  if (call.in_gap() && (queue == nullptr || queue->pending.size() == 0)) {
    return call.forward(real, handle);
  }
  const cl_int result = call.timed(real, handle);
  call.record([&] {
    call.write({.kind = CallKind::kFinish, .result = result}, live);
    if (queue != nullptr) collect_after_finish(call.thread(), *queue, end);
  });
  return result;
}

cl_int wait_for_events(Call& call, decltype(&clWaitForEvents) real, cl_uint count,
                       const cl_event* events) {
  EventList list;
  call.thread().guarded(
      [&] { list = EventList::look_up(call.thread(), event_table, count, events); });
  call.waits_for(nullptr);
  if (call.in_gap() && list.places().empty()) {
    list.pop();
    return call.forward(real, count, events);
  }
  const cl_int result = call.timed(real, count, events);
  call.record([&] {
    call.write({.kind = CallKind::kWait, .result = result, .events = list.ids()});
    collect_after_wait(call.thread(), list,
                       result == CL_SUCCESS ? std::optional(call.times().returned) : std::nullopt);
  });
  list.pop();
  return result;
}

cl_int get_timers(Call& call, decltype(&clGetDeviceAndHostTimer) real, cl_device_id handle,
                  cl_ulong* device_time, cl_ulong* host_time) {
  const cl_int result = call.timed(real, handle, device_time, host_time);
  if (result != CL_SUCCESS || device_time == nullptr || host_time == nullptr) return result;
  call.record([&] {
    const Device& device = learn_device(call.driver(), handle);
    write_timer_sample(call.thread().writer, call.times(), device, *device_time, *host_time);
  });
  return result;
}

}  // namespace clwitness::layer
