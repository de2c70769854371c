#pragma once

#include <tuple>

#include "layer/opencl/hooks/hook.h"
#include "layer/opencl/state/objects.h"

// What the hooks do, but for enqueue calls. functions.cpp says which function gets which body.
namespace clwitness::layer {

// sync_hooks.cpp: the calls in which the host spends time
Body<decltype(&clFlush)> flush;
Body<decltype(&clFinish)> finish;
Body<decltype(&clWaitForEvents)> wait_for_events;
Body<decltype(&clGetDeviceAndHostTimer)> get_timers;

// program_hooks.cpp: making and building programs
Body<decltype(&clCreateProgramWithSource)> create_from_source;
Body<decltype(&clCreateProgramWithBinary)> create_from_binary;
Body<decltype(&clCreateProgramWithIL)> create_from_il;
Body<decltype(&clCreateProgramWithBuiltInKernels)> create_built_in;
Body<decltype(&clBuildProgram)> build_program;
Body<decltype(&clCompileProgram)> compile_program;
Body<decltype(&clLinkProgram)> link_program;
Body<decltype(&clGetProgramInfo)> get_program_info;

// event_hooks.cpp
Body<decltype(&clCreateUserEvent)> create_user_event;
Body<decltype(&clSetUserEventStatus)> set_user_event;
Body<decltype(&clRetainEvent)> retain_event;
Body<decltype(&clReleaseEvent)> release_event;
Body<decltype(&clGetEventInfo)> get_event_info;

// profiling_hooks.cpp: the program's queries, answered as if the layer had not turned profiling on
Body<decltype(&clGetEventProfilingInfo)> get_profiling_info;
// A callback on `event` may make the first query, when it is too late to try what the driver would
// answer. The program may well be correct, so this try waits for nothing.
void foresee_unprofiled_answer(Call& call, Device& device, cl_event event);

// callback_hooks.cpp
Body<decltype(&clSetEventCallback)> set_event_callback;

// queue_hooks.cpp: turning profiling on for every host queue, and hiding that from the program
Body<decltype(&clCreateCommandQueue)> create_queue;
Body<decltype(&clCreateCommandQueueWithProperties)> create_queue_from_list;
Body<decltype(&clRetainCommandQueue)> retain_queue;
Body<decltype(&clReleaseCommandQueue)> release_queue;
Body<decltype(&clGetCommandQueueInfo)> get_queue_info;
Body<decltype(&clSetCommandQueueProperty)> set_queue_property;

// object_hooks.cpp: devices, contexts, and the objects that commands name
Body<decltype(&clGetDeviceIDs)> list_devices;
Body<decltype(&clCreateContextFromType)> create_context_of_type;
Body<decltype(&clSVMAlloc)> allocate_shared;
Body<decltype(&clCreateKernel)> create_kernel;
Body<decltype(&clCloneKernel)> clone_kernel;
Body<decltype(&clCreateKernelsInProgram)> create_kernels;
Body<decltype(&clRetainMemObject)> retain_memory;
Body<decltype(&clReleaseMemObject)> release_memory;
Body<decltype(&clSetMemObjectDestructorCallback)> set_memory_callback;

// The rest serve several signatures.

template <typename Real, typename... Arguments>
cl_context create_context(Call& call, Real real, Arguments... arguments) {
  call.may_block();
  return call.recorded({.kind = CallKind::kSetup}, real, arguments...);
}

// The size is the third argument from the end.
template <typename Real, typename... Arguments>
cl_mem create_buffer(Call& call, Real real, Arguments... arguments) {
  const std::size_t bytes = std::get<sizeof...(Arguments) - 3>(std::tuple(arguments...));
  return call.recorded({.kind = CallKind::kAllocate, .bytes = bytes}, real, arguments...);
}

template <typename Real, typename... Arguments>
cl_mem create_memory(Call& call, Real real, Arguments... arguments) {
  return call.recorded({.kind = CallKind::kAllocate}, real, arguments...);
}

// Makes or remaps one. Its queues follow their count, which is the argument at `kCount`.
template <std::size_t kCount, typename Real, typename... Arguments>
void* create_command_buffer(Call& call, Real real, Arguments... arguments) {
  void* buffer = call.forward(real, arguments...);
  const std::tuple all(arguments...);
  const cl_uint count = std::get<kCount>(all);
  if (buffer != nullptr && count != 0)
    command_buffer_table.set(buffer, {*std::get<kCount + 1>(all), count});
  return buffer;
}

// The name is the last argument.
template <typename... Arguments>
void* look_up_extension(Call& call, void*(CL_API_CALL* real)(Arguments...),
                        Arguments... arguments) {
  const char* name = std::get<const char*>(std::tuple(arguments...));
  return wrap_extension(call.driver(), name, call.forward(real, arguments...));
}

}  // namespace clwitness::layer
