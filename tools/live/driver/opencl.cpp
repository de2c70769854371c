#include "tools/live/driver/opencl.h"

#include <fmt/core.h>

#include <stdexcept>

#include "tools/launch/opencl_library.h"
#include "tools/model/error_name.h"

namespace clwitness::live {

void* loader_symbol(const char* name) {
  void* symbol = opencl_library().symbol(name);
  if (symbol == nullptr) throw std::runtime_error(fmt::format("the OpenCL library lacks {}", name));
  return symbol;
}

void require(cl_int result, std::string_view action) {
  if (result == CL_SUCCESS) return;
  throw std::runtime_error(fmt::format("cannot {}: {}", action, error_name(result)));
}

cl_kernel create_kernel(cl_program program, const char* name) {
  return created("create a kernel", CLWITNESS_CL(clCreateKernel), program, name);
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, std::size_t bytes) {
  return created("map a buffer", CLWITNESS_CL(clEnqueueMapBuffer), queue, buffer, CL_TRUE,
                 CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr);
}

cl_event launch(cl_command_queue queue, cl_kernel kernel) {
  const std::size_t one = 1;
  cl_event event = nullptr;
  require(CLWITNESS_CL(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &one, &one, 0, nullptr,
                                               &event),
          "launch a kernel");
  return event;
}

void launch_untimed(cl_command_queue queue, cl_kernel kernel, std::size_t work_items,
                    std::size_t group) {
  require(CLWITNESS_CL(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &work_items, &group, 0,
                                               nullptr, nullptr),
          "launch a kernel");
}

void set_user_event(cl_event event, cl_int status) {
  require(CLWITNESS_CL(clSetUserEventStatus)(event, status), "set a user event");
}

void finish(cl_command_queue queue) { require(CLWITNESS_CL(clFinish)(queue), "wait for a queue"); }

cl_ulong read_counter(cl_event event, cl_profiling_info name) {
  cl_ulong value = 0;
  require(CLWITNESS_CL(clGetEventProfilingInfo)(event, name, sizeof value, &value, nullptr),
          "read a counter");
  return value;
}

}  // namespace clwitness::live
