#include <CL/cl.h>

#include "layer/sycl/collection.h"
#include "layer/sycl/hooks.h"

namespace clwitness::layer::sycl {
namespace {

std::uint32_t asked_flags(const Call& call) {
  return call.asked_properties != nullptr ? call.asked_properties->flags : 0;
}

// SYCL answers from its own list of a queue's properties, so the program's answers stay the same,
// though its barriers and events may cost more. The native handle of an OpenCL queue would tell, so
// there the OpenCL recorder forces the flag, and hides it.
void force_profiling(Call& call) {
  const Constants& constants = runtime().constants();
  auto& properties = call[kProperties];
  call.asked_properties = properties;
  call.thread().last_queue_profiling = Profiling::kOff;

  const Device& device = learn_device(call, call[kDevice]);
  const std::uint32_t settled = constants.profiling_flag | constants.discard_events_flag;
  if (device.on_opencl() || !device.supports_profiling || (asked_flags(call) & settled) != 0 ||
      call.thread().recording.settings.budget == 0) {
    return;
  }
  call.forced_properties =
      properties != nullptr ? *properties : QueueProperties{constants.queue_properties_type};
  call.forced_properties.flags |= constants.profiling_flag;
  properties = &call.forced_properties;
}

void publish_queue(const Call& call, Queue& queue) {
  call.thread().define(queue);
  queue_table.set(*call[kNewQueue], &queue);
}

void note_new_queue(Call& call) {
  auto& properties = call[kProperties];
  const bool forced = std::exchange(properties, call.asked_properties) == &call.forced_properties ||
                      call.thread().last_queue_profiling == Profiling::kForced;
  Device& device = learn_device(call, call[kDevice]);
  if (call.result != kSuccess || device.left_to_opencl) return;

  const Constants& constants = runtime().constants();
  const auto asked = [&](std::uint32_t flag) { return (asked_flags(call) & flag) != 0; };
  Queue& queue = make_queue(device);
  queue.properties = (asked(constants.out_of_order_flag) ? QueueState::kOutOfOrder : 0) |
                     (asked(constants.profiling_flag) ? CL_QUEUE_PROFILING_ENABLE : 0);
  queue.profiling = asked(constants.profiling_flag) ? Profiling::kAsked
                    : forced                        ? Profiling::kForced
                                                    : Profiling::kOff;
  queue.takes_events = !asked(constants.discard_events_flag);
  publish_queue(call, queue);
}

// Nothing says how the program made its native queue, so no order and no counters are assumed. An
// OpenCL queue is left to the OpenCL recorder, which knows.
void note_native_queue(Call& call) {
  Handle handle = call[kDevice];
  if (call.result != kSuccess || handle == nullptr) return;
  Device& device = learn_device(call, handle);
  if (device.on_opencl()) return;
  Queue& queue = make_queue(device);
  queue.properties = QueueState::kOutOfOrder;
  queue.profiling = Profiling::kOff;
  publish_queue(call, queue);
}

void count_queue_reference(Call& call) {
  if (Queue* queue = queue_table.get(call[kQueue])) ++queue->references;
}

// Before the call, because afterwards the address may be another thread's queue.
void drop_queue_reference(Call& call) {
  Queue* queue = queue_table.get(call[kQueue]);
  if (queue == nullptr || --queue->references != 0) return;
  queue_table.erase_if(call[kQueue], [](Queue*) { return true; });
  release_unshared(call.thread(), *queue);
  queue->taken = false;
}

void note_waited_queue(Call& call) {
  call.queue = queue_table.get(call[kQueue]);
  if (call.queue != nullptr) call.queue_end = call.queue->pending.end();
}

void record_flush(Call& call) {
  if (call.queue != nullptr && !call.in_gap())
    call.write({.kind = CallKind::kFlush, .result = call.result}, call.queue);
}

void record_finish(Call& call) {
  forget_submit_time(call);
  call.waits_for(call.queue);
  if (call.queue == nullptr || (call.in_gap() && call.queue->pending.size() == 0)) return;
  call.write({.kind = CallKind::kFinish, .result = call.result}, call.queue);
  collect_after_finish(call.thread(), *call.queue, call.queue_end);
}

template <bool kCapturing>
void note_capture(Call& call) {
  Queue* queue = queue_table.get(call[kQueue]);
  if (call.result != kSuccess || queue == nullptr) return;
  if (queue->capturing.exchange(kCapturing) != kCapturing) open_captures += kCapturing ? 1 : -1;
}

constexpr std::uint32_t kOnQueue = parameter_bits(kQueue);

}  // namespace

const Hook kCreateQueue{parameter_bits(kDevice, kProperties, kNewQueue), force_profiling,
                        note_new_queue};
const Hook kWrapNativeQueue{.needs = parameter_bits(kDevice, kNewQueue),
                            .after = note_native_queue};
const Hook kRetainQueue{kOnQueue, count_queue_reference};
const Hook kReleaseQueue{kOnQueue, drop_queue_reference};
const Hook kFlushQueue{kOnQueue, note_waited_queue, record_flush};
const Hook kFinishQueue{kOnQueue, note_waited_queue, record_finish};
const Hook kBeginCapture{.needs = kOnQueue, .after = note_capture<true>};
const Hook kEndCapture{.needs = kOnQueue, .after = note_capture<false>};
const Hook kShutDown{.before = [](Call& call) { release_all(call.thread()); }};

}  // namespace clwitness::layer::sycl
