#pragma once

#include "layer/core/milestone.h"
#include "layer/opencl/hooks/call.h"

// These write no record. They note whether the program found a device, in case it makes no queue.
namespace clwitness::layer {

inline void note_device_search(cl_int result, cl_device_type wanted) {
  if (result == CL_SUCCESS) reach(Milestone::kFoundDevice);
  if (result != CL_DEVICE_NOT_FOUND) return;
  reach(wanted == CL_DEVICE_TYPE_GPU ? Milestone::kFoundNoGpu : Milestone::kFoundNoDevice);
}

inline cl_int list_devices(Call& call, decltype(&clGetDeviceIDs) real, cl_platform_id platform,
                           cl_device_type type, cl_uint capacity, cl_device_id* out,
                           cl_uint* count) {
  const cl_int result = call.forward(real, platform, type, capacity, out, count);
  note_device_search(result, type);
  return result;
}

template <typename Notify>
cl_context create_context_of_type(Call& call, decltype(&clCreateContextFromType) real,
                                  const cl_context_properties* properties, cl_device_type type,
                                  Notify notify, void* data, cl_int* error) {
  ErrorCode code;
  cl_context context = call.forward(real, properties, type, notify, data, code.substitute(error));
  note_device_search(code.result(context), type);
  return context;
}

}  // namespace clwitness::layer
