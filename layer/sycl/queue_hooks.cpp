#include <CL/cl.h>

#include "layer/core/command_records.h"
#include "layer/sycl/collection.h"
#include "layer/sycl/hooks.h"
#include "layer/sycl/submit_time.h"

namespace clwitness::layer::sycl {
namespace {

Queue* named_queue(const Call& call) {
  return queue_table.get(call.argument<Handle>(Parameter::kQueue));
}

std::uint32_t asked_flags(const Call& call) {
  return call.asked_properties != nullptr ? call.asked_properties->flags : 0;
}

// SYCL answers from its own list of a queue's properties, so the program's answers stay the same,
// though its barriers and events may cost more. The native handle of an OpenCL queue would tell, so
// there the OpenCL recorder forces the flag, and hides it.
void force_profiling(Call& call) {
  const Constants& constants = call.runtime->constants();
  auto& properties = call.argument<const QueueProperties*>(Parameter::kProperties);
  call.asked_properties = properties;
  call.thread->last_queue_profiling = Profiling::kOff;

  const Device& device = learn_device(call, call.argument<Handle>(Parameter::kDevice));
  const std::uint32_t settled = constants.profiling_flag | constants.discard_events_flag;
  if (device.on_opencl() || !device.supports_profiling || (asked_flags(call) & settled) != 0 ||
      call.thread->recording.settings.budget == 0) {
    return;
  }
  call.forced_properties =
      properties != nullptr ? *properties : QueueProperties{constants.queue_properties_type};
  call.forced_properties.flags |= constants.profiling_flag;
  properties = &call.forced_properties;
}

void publish_queue(const Call& call, Queue& queue) {
  call.thread->define(queue);
  queue_table.set(*call.argument<Handle*>(Parameter::kNewQueue), &queue);
}

void note_new_queue(Call& call) {
  auto& properties = call.argument<const QueueProperties*>(Parameter::kProperties);
  const bool forced = std::exchange(properties, call.asked_properties) == &call.forced_properties ||
                      call.thread->last_queue_profiling == Profiling::kForced;
  Device& device = learn_device(call, call.argument<Handle>(Parameter::kDevice));
  if (call.result != kSuccess || device.left_to_opencl) return;

  const Constants& constants = call.runtime->constants();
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
  Handle handle = call.argument<Handle>(Parameter::kDevice);
  if (call.result != kSuccess || handle == nullptr) return;
  Device& device = learn_device(call, handle);
  if (device.on_opencl()) return;
  Queue& queue = make_queue(device);
  queue.properties = QueueState::kOutOfOrder;
  queue.profiling = Profiling::kOff;
  publish_queue(call, queue);
}

void count_queue_reference(Call& call) {
  if (Queue* queue = named_queue(call)) ++queue->references;
}

// Before the call, because afterwards the address may be another thread's queue.
void drop_queue_reference(Call& call) {
  Queue* queue = named_queue(call);
  if (queue == nullptr || --queue->references != 0) return;
  queue_table.erase_if(call.argument<Handle>(Parameter::kQueue), [](Queue*) { return true; });
  Collection(call).release_unshared(*queue);
  queue->taken = false;
}

void note_waited_queue(Call& call) {
  call.queue = named_queue(call);
  if (call.queue != nullptr) call.queue_end = call.queue->pending.end();
}

void write_queue_call(const Call& call, CallKind kind) {
  ThreadState& thread = *call.thread;
  thread.shapes.mention(thread.writer, *call.queue, ChunkWriter::record_bound(kNumbersOnlyBound));
  call.write({.kind = kind, .result = call.result, .queue = call.queue->id});
}

void record_flush(Call& call) {
  if (call.queue != nullptr && !call.in_gap()) write_queue_call(call, CallKind::kFlush);
}

void record_finish(Call& call) {
  forget_submit_time(call);
  call.waits = true;
  if (call.queue == nullptr) return;
  call.drained_queue = call.queue->id;
  if (call.in_gap() && call.queue->pending.size() == 0) return;
  write_queue_call(call, CallKind::kFinish);
  Collection(call).after_finish(*call.queue, call.queue_end);
}

template <bool kCapturing>
void note_capture(Call& call) {
  Queue* queue = named_queue(call);
  if (call.result != kSuccess || queue == nullptr) return;
  if (queue->capturing.exchange(kCapturing) != kCapturing) open_captures += kCapturing ? 1 : -1;
}

constexpr std::uint32_t kOnQueue = parameter_bits({Parameter::kQueue});

}  // namespace

const Hook kCreateQueue{
    parameter_bits({Parameter::kDevice, Parameter::kProperties, Parameter::kNewQueue}),
    force_profiling, note_new_queue};
const Hook kWrapNativeQueue{.needs = parameter_bits({Parameter::kDevice, Parameter::kNewQueue}),
                            .after = note_native_queue};
const Hook kRetainQueue{kOnQueue, count_queue_reference};
const Hook kReleaseQueue{kOnQueue, drop_queue_reference};
const Hook kFlushQueue{kOnQueue, note_waited_queue, record_flush};
const Hook kFinishQueue{kOnQueue, note_waited_queue, record_finish};
const Hook kBeginCapture{.needs = kOnQueue, .after = note_capture<true>};
const Hook kEndCapture{.needs = kOnQueue, .after = note_capture<false>};
const Hook kShutDown{.before = [](Call& call) { Collection(call).release_all(); }};

}  // namespace clwitness::layer::sycl
