#pragma once

#include "layer/opencl/capture/launch.h"
#include "layer/opencl/stage/callback_thread.h"

// Which launches are captured: the first of each program, kernel and work size on each device, and
// then the second, which is warm, in its place.
namespace clwitness::layer::capture {

// Whether CLWITNESS_CAPTURE names the kernel.
bool is_wanted(std::string_view kernel);

// The arguments of clEnqueueNDRangeKernel, which the driver has not yet checked.
struct LaunchCall {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  const std::size_t* offset;
  const std::size_t* global;
  const std::size_t* local;
  cl_uint event_count;
  const cl_event* events;
};

// Before the call. Null for a launch that is not captured.
std::unique_ptr<Launch> begin_capture(const LaunchCall& call, bool in_callback);
// After it. Writes the capture, or why there is none.
void end_capture(Launch& launch, cl_int result);

// clSetEventCallback, once a capture has finished commands before the program expects it. A driver
// then calls back at once, though the program may hold a lock that its callback takes. Such a
// callback runs on another thread, and the call waits for it only so long.
cl_int set_callback_safely(const cl_icd_dispatch& beneath, cl_event event, cl_int trigger,
                           EventFunction function, void* data);

}  // namespace clwitness::layer::capture
