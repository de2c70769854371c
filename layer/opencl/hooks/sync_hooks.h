#pragma once

#include "layer/opencl/hooks/call.h"

// The calls in which the host spends time: flushes, waits and builds.
namespace clwitness::layer {

cl_int flush(Call& call, decltype(&clFlush) real, cl_command_queue handle);
cl_int finish(Call& call, decltype(&clFinish) real, cl_command_queue handle);
cl_int wait_for_events(Call& call, decltype(&clWaitForEvents) real, cl_uint count,
                       const cl_event* events);
cl_int get_timers(Call& call, decltype(&clGetDeviceAndHostTimer) real, cl_device_id handle,
                  cl_ulong* device_time, cl_ulong* host_time);

template <typename Result, typename... Arguments>
Result build(Call& call, Result(CL_API_CALL* real)(Arguments...), Arguments... arguments) {
  ErrorCode error;
  call.may_block();
  const Result value = call.timed(real, error.substitute(arguments)...);
  call.record([&] { call.write({.kind = CallKind::kBuild, .result = error.result(value)}); });
  return value;
}

}  // namespace clwitness::layer
