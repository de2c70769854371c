#pragma once

#include "layer/opencl/hooks/call.h"

// Turning profiling on for every host queue, and hiding that from the program.
namespace clwitness::layer {

cl_command_queue create_queue(Call& call, decltype(&clCreateCommandQueue) real, cl_context context,
                              cl_device_id device, cl_command_queue_properties properties,
                              cl_int* error_out);
cl_command_queue create_queue_from_list(Call& call,
                                        decltype(&clCreateCommandQueueWithProperties) real,
                                        cl_context context, cl_device_id device,
                                        const cl_queue_properties* list, cl_int* error_out);
cl_int retain_queue(Call& call, decltype(&clRetainCommandQueue) real, cl_command_queue handle);
cl_int release_queue(Call& call, decltype(&clReleaseCommandQueue) real, cl_command_queue handle);
cl_int get_queue_info(Call& call, decltype(&clGetCommandQueueInfo) real, cl_command_queue handle,
                      cl_command_queue_info name, std::size_t room, void* value, std::size_t* size);
cl_int set_queue_property(Call& call, decltype(&clSetCommandQueueProperty) real,
                          cl_command_queue handle, cl_command_queue_properties properties,
                          cl_bool enable, cl_command_queue_properties* old_properties);

}  // namespace clwitness::layer
