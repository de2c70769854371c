#pragma once

#include "layer/opencl/collect/callbacks.h"
#include "layer/opencl/hooks/call.h"

namespace clwitness::layer {

cl_event create_user_event(Call& call, decltype(&clCreateUserEvent) real, cl_context context,
                           cl_int* error_out);
cl_int set_user_event(Call& call, decltype(&clSetUserEventStatus) real, cl_event event,
                      cl_int status);
cl_int retain_event(Call& call, decltype(&clRetainEvent) real, cl_event event);
cl_int release_event(Call& call, decltype(&clReleaseEvent) real, cl_event event);
cl_int set_event_callback(Call& call, decltype(&clSetEventCallback) real, cl_event event,
                          cl_int trigger, EventCallback function, void* data);
cl_int get_event_info(Call& call, decltype(&clGetEventInfo) real, cl_event event,
                      cl_event_info name, std::size_t room, void* value, std::size_t* size);
cl_int get_profiling_info(Call& call, decltype(&clGetEventProfilingInfo) real, cl_event event,
                          cl_profiling_info name, std::size_t room, void* value, std::size_t* size);

}  // namespace clwitness::layer
