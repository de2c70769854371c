#include "layer/hooks/unprofiled_answer.h"

namespace clwitness::layer {
namespace {

// Polls, since a wait would hang if the program had every worker of the driver blocked.
void await_briefly(const cl_icd_dispatch& next, cl_event marker) {
  const HostTime deadline = os::now() + 1000 * kMillisecond;
  while (query_value<cl_int>(next.clGetEventInfo, marker, CL_EVENT_COMMAND_EXECUTION_STATUS) >
             CL_COMPLETE &&
         os::now() < deadline) {
    os::sleep_briefly();
  }
}

cl_int try_without_flag(const cl_icd_dispatch& next, const Device& device,
                        const ProfilingRequest& request) {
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
    await_briefly(next, marker);
    cl_ulong value = 0;
    answer =
        next.clGetEventProfilingInfo(marker, request.name, std::min(request.room, sizeof value),
                                     request.wants_value ? &value : nullptr, nullptr);
    next.clReleaseEvent(marker);
  }
  next.clReleaseCommandQueue(queue);
  return answer;
}

}  // namespace

cl_int unprofiled_answer(Call& call, Device& device, const ProfilingRequest& request) {
  for (const auto& answer : device.unprofiled_answers) {
    if (answer.load() == CL_SUCCESS) return CL_SUCCESS;
  }
  const bool cramped = request.wants_value && !request.has_room();
  auto& known = device.unprofiled_answers[2 * request.counter() + (cramped ? 1 : 0)];
  // Making a queue from inside a callback is undefined.
  if (!known.load() && !call.in_callback()) known = try_without_flag(call.next(), device, request);
  return known.load().value_or(CL_PROFILING_INFO_NOT_AVAILABLE);
}

}  // namespace clwitness::layer
