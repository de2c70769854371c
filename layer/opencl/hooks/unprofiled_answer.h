#pragma once

#include "layer/opencl/hooks/call.h"
#include "layer/opencl/state/devices.h"

namespace clwitness::layer {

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

// The error that the request would get if the layer had not turned profiling on, or CL_SUCCESS
// when this driver answers without the flag too.
//
// The specification says CL_PROFILING_INFO_NOT_AVAILABLE, but drivers differ. So the first request
// of each sort is tried on a marker in a short-lived queue of the layer's own.
cl_int unprofiled_answer(Call& call, Device& device, const ProfilingRequest& request);

// A callback on `event` may make the first request, when it is too late to try. The program may
// well be correct, so this try does not wait for its marker.
void foresee_unprofiled_answer(Call& call, Device& device, cl_event event);

}  // namespace clwitness::layer
