#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/bodies.h"

namespace clwitness::layer {
namespace {

// A clGetEventProfilingInfo call of the program's.
struct ProfilingRequest {
  cl_event event;
  cl_profiling_info name;
  std::size_t room;
  bool wants_value;

  // kCounters for any other name.
  std::uint32_t counter() const {
    return std::min<cl_uint>(name - CL_PROFILING_COMMAND_QUEUED, kCounters);
  }
  bool has_room() const { return wants_value && room >= sizeof(cl_ulong); }
};

// Polls, since a wait would hang if the program had every worker of the driver blocked.
void await(const cl_icd_dispatch& next, cl_event marker, HostTime patience) {
  const HostTime deadline = os::now() + patience;
  while (query_value<cl_int>(next.clGetEventInfo, marker, CL_EVENT_COMMAND_EXECUTION_STATUS) >
             CL_COMPLETE &&
         os::now() < deadline) {
    os::sleep_briefly();
  }
}

cl_int try_without_flag(const cl_icd_dispatch& next, const Device& device,
                        const ProfilingRequest& request, HostTime patience) {
  cl_int answer = CL_PROFILING_INFO_NOT_AVAILABLE;
  const auto context =
      query_value<cl_context>(next.clGetEventInfo, request.event, CL_EVENT_CONTEXT);
  if (context == nullptr) return answer;
  cl_command_queue queue = next.clCreateCommandQueue(context, device.handle, 0, nullptr);
  if (queue == nullptr) return answer;

  cl_event marker = nullptr;
  const cl_int enqueued = device.version >= 12
                              ? next.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker)
                              : next.clEnqueueMarker(queue, &marker);
  if (enqueued == CL_SUCCESS) {
    next.clFlush(queue);
    if (patience != 0) await(next, marker, patience);
    cl_ulong value = 0;
    answer =
        next.clGetEventProfilingInfo(marker, request.name, std::min(request.room, sizeof value),
                                     request.wants_value ? &value : nullptr, nullptr);
    next.clReleaseEvent(marker);
  }
  next.clReleaseCommandQueue(queue);
  return answer;
}

// The error that the request would get if the layer had not turned profiling on, or CL_SUCCESS
// when this driver answers without the flag too.
//
// The specification says CL_PROFILING_INFO_NOT_AVAILABLE, but drivers differ. So the first request
// of each sort is tried on a marker in a short-lived queue of the layer's own.
cl_int unprofiled_answer(Call& call, Device& device, const ProfilingRequest& request) {
  if (device.answers_unprofiled) return CL_SUCCESS;
  const bool cramped = request.wants_value && !request.has_room();
  auto& known = device.unprofiled_answers[2 * request.counter() + (cramped ? 1 : 0)];
  if (const cl_int error = known.load(); error != CL_SUCCESS) return error;
  // Making a queue from inside a callback is undefined.
  if (call.in_callback()) return CL_PROFILING_INFO_NOT_AVAILABLE;
  const cl_int answer = known = try_without_flag(call.next(), device, request, 1000 * kMillisecond);
  if (answer == CL_SUCCESS) device.answers_unprofiled = true;
  return answer;
}

// Some programs wait for a command by asking for a counter until they get it.
void record_query(Call& call, const QueryRecord& query) {
  Spin& spin = call.thread().spin;
  const bool refused = query.result == CL_PROFILING_INFO_NOT_AVAILABLE && !query.delivered;
  if (refused && spin.refused_event == query.event && spin.refused_counter == query.counter) return;
  spin = {.refused_counter = query.counter, .refused_event = refused ? query.event : kUnknownEvent};
  write_query(call.thread().writer, call.times(), query);
}

// The event's device, if the program did not ask for its counters but the layer did.
Device* masking_device(Call& call, cl_event event, const EventEntry& entry) {
  if (entry.id != kUnknownEvent) return entry.masked_on;
  if (event == nullptr) return nullptr;
  const Queue* queue = find_queue(
      query_value<cl_command_queue>(call.next().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
  return queue != nullptr && queue->forced() ? queue->device : nullptr;
}

}  // namespace

cl_int get_profiling_info(Call& call, decltype(&clGetEventProfilingInfo) real, cl_event event,
                          cl_profiling_info name, std::size_t room, void* value,
                          std::size_t* size) {
  const EventEntry entry = event_table.get(event);
  const ProfilingRequest request{event, name, room, value != nullptr};
  cl_int refusal = CL_SUCCESS;
  call.record([&] {
    // Never afterwards: the command might have completed only since the program's answer.
    collect_event(call.thread(), entry.place());
    if (Device* device = masking_device(call, event, entry)) {
      refusal = unprofiled_answer(call, *device, request);
    }
  });
  if (entry.id == kUnknownEvent &&
      call.thread().recording.has_gaps.load(std::memory_order_relaxed)) {
    return refusal != CL_SUCCESS ? refusal : call.forward(real, event, name, room, value, size);
  }
  const cl_int result = call.timed(
      [&] { return refusal != CL_SUCCESS ? refusal : real(event, name, room, value, size); });

  call.record([&] {
    QueryRecord query{.event = entry.id, .counter = request.counter(), .result = result};
    if (result == CL_SUCCESS && request.has_room()) query.value = load<cl_ulong>(value);
    query.delivered = call.thread().delivered;
    record_query(call, query);
  });
  return result;
}

void foresee_unprofiled_answer(Call& call, Device& device, cl_event event) {
  if (call.in_callback() || device.answers_unprofiled || device.answer_foreseen.exchange(true))
    return;
  const ProfilingRequest request{event, CL_PROFILING_COMMAND_START, sizeof(cl_ulong), true};
  if (try_without_flag(call.next(), device, request, 0) == CL_SUCCESS)
    device.answers_unprofiled = true;
}

}  // namespace clwitness::layer
