#pragma once

#include "layer/opencl/hooks/call.h"

// The calls in which the host spends time: flushes and waits.
namespace clwitness::layer {

cl_int flush(Call& call, decltype(&clFlush) real, cl_command_queue handle);
cl_int finish(Call& call, decltype(&clFinish) real, cl_command_queue handle);
cl_int wait_for_events(Call& call, decltype(&clWaitForEvents) real, cl_uint count,
                       const cl_event* events);
cl_int get_timers(Call& call, decltype(&clGetDeviceAndHostTimer) real, cl_device_id handle,
                  cl_ulong* device_time, cl_ulong* host_time);

}  // namespace clwitness::layer
