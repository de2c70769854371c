#include "tools/live/driver/session.h"

#include <cstdlib>
#include <memory>
#include <new>

#include "tools/live/driver/synthetic_kernels.h"

namespace clwitness::live {

Session::Session(const LiveDevice& device)
    : handles_(open_device(device)),
      context_(CLWITNESS_CHECKED(clCreateContext, nullptr, 1, &handles_.device, nullptr, nullptr)) {
}

cl_command_queue Session::create_queue(const PlanQueue& queue) {
  const cl_command_queue_properties order =
      queue.in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  cl_int error = CL_SUCCESS;
  cl_command_queue profiled = CLWITNESS_CL(clCreateCommandQueue)(
      context_, handles_.device, order | CL_QUEUE_PROFILING_ENABLE, &error);
  if (error == CL_SUCCESS) return profiled;
  return CLWITNESS_CHECKED(clCreateCommandQueue, context_, handles_.device, order);
}

MemoryObject Session::create_memory(const PlanMemory& memory) {
  void* host = takes_host_pointer(memory) ? host_block(memory.bytes()) : nullptr;
  if (memory.kind == PlanMemory::Kind::kBuffer) {
    return {CLWITNESS_CHECKED(clCreateBuffer, context_, memory.flags, memory.bytes(), host), host};
  }
  if (memory.kind == PlanMemory::Kind::kShared) {
    void* svm = CLWITNESS_CL(clSVMAlloc)(context_, memory.flags, memory.bytes(), 0);
    require("clSVMAlloc", svm != nullptr ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
    return {.host = svm};
  }
  const auto [width, height, depth] = memory.extent;
  const cl_channel_type channel = memory.pixel_bytes == 16  ? CL_UNSIGNED_INT32
                                  : memory.pixel_bytes == 8 ? CL_UNSIGNED_INT16
                                                            : CL_UNSIGNED_INT8;
  const cl_mem_object_type type = depth > 1 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
  const cl_image_format format = {CL_RGBA, channel};
  const cl_image_desc description = {type, width, height, depth};
  return {CLWITNESS_CHECKED(clCreateImage, context_, memory.flags, &format, &description, host)};
}

cl_program Session::build(std::string_view source, const char* options) {
  const char* text = source.data();
  const std::size_t length = source.size();
  cl_program program = CLWITNESS_CHECKED(clCreateProgramWithSource, context_, 1, &text, &length);
  CLWITNESS_CHECKED(clBuildProgram, program, 1, &handles_.device, options, nullptr, nullptr);
  return program;
}

void Session::build_kernels() {
  std::string source(kSpinKernelSource);
  source.insert(source.find("spin"), "long_");
  cl_program program = build(source.append(kSpinKernelSource).append(kEmptyKernelSource));
  empty_ = CLWITNESS_CHECKED(clCreateKernel, program, "empty");
  spin_ = CLWITNESS_CHECKED(clCreateKernel, program, "spin");
  long_spin_ = CLWITNESS_CHECKED(clCreateKernel, program, "long_spin");
  cl_mem out = create_buffer(sizeof(cl_uint));
  for (cl_kernel kernel : {spin_, long_spin_}) set_argument(kernel, 0, out);
}

cl_kernel Session::kernel(std::uint32_t iterations, Nanoseconds duration) {
  constexpr Nanoseconds kLongKernel = 3 * kMillisecond;
  if (iterations == 0) return empty_;
  cl_kernel chosen = duration < kLongKernel ? spin_ : long_spin_;
  set_argument(chosen, 1, iterations);
  return chosen;
}

// calloc, since it leaves the pages of a large block untouched.
void* host_block(std::size_t bytes) {
  constexpr std::size_t kAlignment = 16384;  // the largest page in use
  static std::vector<void*>& blocks = *new std::vector<void*>;
  std::size_t room = bytes + kAlignment;
  void* block = blocks.emplace_back(std::calloc(room, 1));
  if (block == nullptr) throw std::bad_alloc();
  return std::align(kAlignment, bytes, block, room);
}

}  // namespace clwitness::live
