#include "layer/opencl/hooks/unprofiled_answer.h"

namespace clwitness::layer {
namespace {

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

}  // namespace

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

void foresee_unprofiled_answer(Call& call, Device& device, cl_event event) {
  if (call.in_callback() || device.answers_unprofiled || device.answer_foreseen.exchange(true))
    return;
  const ProfilingRequest request{event, CL_PROFILING_COMMAND_START, sizeof(cl_ulong), true};
  if (try_without_flag(call.next(), device, request, 0) == CL_SUCCESS)
    device.answers_unprofiled = true;
}

}  // namespace clwitness::layer
