#pragma once

#include <tuple>

#include "layer/opencl/hooks/hook.h"
#include "layer/opencl/state/objects.h"

// Hooks that keep track of the objects that commands name.
namespace clwitness::layer {

using CreateCommandBuffer = void*(CL_API_CALL*)(cl_uint, const cl_command_queue*, const cl_ulong*,
                                                cl_int*);
using RemapCommandBuffer = void*(CL_API_CALL*)(void*, cl_bool, cl_uint, const cl_command_queue*,
                                               cl_uint, const void*, void*, cl_int*);
using MemoryCallback = void(CL_CALLBACK*)(cl_mem, void*);

cl_kernel create_kernel(Call& call, decltype(&clCreateKernel) real, cl_program program,
                        const char* name, cl_int* error_out);
cl_kernel clone_kernel(Call& call, decltype(&clCloneKernel) real, cl_kernel original,
                       cl_int* error_out);
cl_int create_kernels(Call& call, decltype(&clCreateKernelsInProgram) real, cl_program program,
                      cl_uint room, cl_kernel* kernels, cl_uint* count);
void note_command_buffer(void* buffer, cl_uint count, const cl_command_queue* queues);

// Makes or remaps one. Its queues follow their count, which is the argument at `kCount`.
template <std::size_t kCount, typename Real, typename... Arguments>
void* create_command_buffer(Call& call, Real real, Arguments... arguments) {
  void* buffer = call.forward(real, arguments...);
  const std::tuple all(arguments...);
  note_command_buffer(buffer, std::get<kCount>(all), std::get<kCount + 1>(all));
  return buffer;
}

cl_int retain_memory(Call& call, decltype(&clRetainMemObject) real, cl_mem memory);
cl_int release_memory(Call& call, decltype(&clReleaseMemObject) real, cl_mem memory);
cl_int set_memory_callback(Call& call, decltype(&clSetMemObjectDestructorCallback) real,
                           cl_mem memory, MemoryCallback function, void* data);

// The name is the last argument.
template <typename... Arguments>
void* look_up_extension(Call& call, void*(CL_API_CALL* real)(Arguments...),
                        Arguments... arguments) {
  const char* name = std::get<const char*>(std::tuple(arguments...));
  return wrap_extension(call.driver(), name, call.forward(real, arguments...));
}

}  // namespace clwitness::layer
