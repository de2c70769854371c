#pragma once

#include <CL/cl.h>

#include <string_view>

// The program does not link the ICD loader, since it must start where there is none. This finds one
// of the loader's functions on first use, which must be in a child process.
#define CLWITNESS_CL(function)                                                              \
  ([] {                                                                                     \
    static const auto pointer =                                                             \
        reinterpret_cast<decltype(&(function))>(clwitness::live::loader_symbol(#function)); \
    return pointer;                                                                         \
  }())

namespace clwitness::live {

// Throws when there is no loader, or when it lacks the function.
void* loader_symbol(const char* name);

// Null when the platform lacks it.
template <typename Function>
Function extension_function(cl_platform_id platform, const char* name) {
  return reinterpret_cast<Function>(
      CLWITNESS_CL(clGetExtensionFunctionAddressForPlatform)(platform, name));
}

// Throws unless `result` is CL_SUCCESS. `action` completes "cannot ...".
void require(cl_int result, std::string_view action);

// The same, for a function that returns an object and takes the error's address last.
template <typename Function, typename... Arguments>
auto created(std::string_view action, Function function, Arguments... arguments) {
  cl_int error = CL_SUCCESS;
  auto* object = function(arguments..., &error);
  require(error, action);
  return object;
}

template <typename Value>
void set_argument(cl_kernel kernel, cl_uint index, const Value& value) {
  require(CLWITNESS_CL(clSetKernelArg)(kernel, index, sizeof value, &value),
          "set a kernel's argument");
}

cl_kernel create_kernel(cl_program program, const char* name);
// For reading and writing, and blocking.
void* map_buffer(cl_command_queue queue, cl_mem buffer, std::size_t bytes);

// With one work-item.
cl_event launch(cl_command_queue queue, cl_kernel kernel);
void launch_untimed(cl_command_queue queue, cl_kernel kernel, std::size_t work_items = 1,
                    std::size_t group = 1);
void set_user_event(cl_event event, cl_int status);
void finish(cl_command_queue queue);
cl_ulong read_counter(cl_event event, cl_profiling_info name);

}  // namespace clwitness::live
