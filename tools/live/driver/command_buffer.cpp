#include "tools/live/driver/command_buffer.h"

namespace clwitness::live {
namespace {

// Declared here since headers differ. These four have kept their signatures in every version.
using CreateFunction = void*(CL_API_CALL*)(cl_uint, const cl_command_queue*, const void*, cl_int*);
using RecordFunction = cl_int(CL_API_CALL*)(void*, cl_command_queue, const void*, cl_kernel,
                                            cl_uint, const std::size_t*, const std::size_t*,
                                            const std::size_t*, cl_uint, const void*, void*, void*);
using FinalizeFunction = cl_int(CL_API_CALL*)(void*);
using EnqueueFunction = cl_int(CL_API_CALL*)(cl_uint, cl_command_queue*, void*, cl_uint,
                                             const cl_event*, cl_event*);

}  // namespace

cl_int enqueue_command_buffer(const Operands& operands) {
  cl_platform_id platform = operands.platform;
  const auto create = extension_function<CreateFunction>(platform, "clCreateCommandBufferKHR");
  const auto record = extension_function<RecordFunction>(platform, "clCommandNDRangeKernelKHR");
  const auto finalize =
      extension_function<FinalizeFunction>(platform, "clFinalizeCommandBufferKHR");
  const auto enqueue = extension_function<EnqueueFunction>(platform, "clEnqueueCommandBufferKHR");
  if (!create || !record || !finalize || !enqueue) return CL_INVALID_OPERATION;

  const std::size_t one = 1;
  cl_int error = CL_SUCCESS;
  void* buffer = create(1, &operands.queue, nullptr, &error);
  if (error != CL_SUCCESS) return error;
  error = record(buffer, nullptr, nullptr, operands.kernel, 1, nullptr, &one, nullptr, 0, nullptr,
                 nullptr, nullptr);
  if (error == CL_SUCCESS) error = finalize(buffer);
  if (error != CL_SUCCESS) return error;
  return enqueue(0, nullptr, buffer, operands.wait_count, operands.wait_list, operands.event);
}

}  // namespace clwitness::live
