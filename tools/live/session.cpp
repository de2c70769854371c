#include "tools/live/session.h"

#include <sys/mman.h>

#include <new>

#include "tools/live/synthetic_kernels.h"

namespace clwitness::live {
namespace {

constexpr Nanoseconds kLongKernel = 3 * kMillisecond;

template <typename Value>
void set_argument(cl_kernel kernel, cl_uint index, const Value& value) {
  require(CLWITNESS_CL(clSetKernelArg)(kernel, index, sizeof value, &value),
          "set a kernel's argument");
}

cl_mem create_image(cl_context context, const PlanMemory& memory, void* host, cl_int* error) {
  const cl_channel_type channel = memory.pixel_bytes == 16  ? CL_UNSIGNED_INT32
                                  : memory.pixel_bytes == 8 ? CL_UNSIGNED_INT16
                                                            : CL_UNSIGNED_INT8;
  const cl_image_format format = {CL_RGBA, channel};
  cl_image_desc description = {};
  description.image_type = memory.extent[2] > 1 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
  description.image_width = memory.extent[0];
  description.image_height = memory.extent[1];
  description.image_depth = memory.extent[2];
  return CLWITNESS_CL(clCreateImage)(context, memory.flags, &format, &description, host, error);
}

}  // namespace

Session::Session(const LiveDevice& device) : handles_(open_device(device)) {
  cl_int error = CL_SUCCESS;
  context_ = CLWITNESS_CL(clCreateContext)(nullptr, 1, &handles_.device, nullptr, nullptr, &error);
  require(error, "create a context");
}

cl_command_queue Session::create_queue(const PlanQueue& queue) {
  const auto create = CLWITNESS_CL(clCreateCommandQueue);
  const cl_command_queue_properties order =
      queue.in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  cl_int error = CL_SUCCESS;
  cl_command_queue created =
      create(context_, handles_.device, order | CL_QUEUE_PROFILING_ENABLE, &error);
  if (error != CL_SUCCESS) created = create(context_, handles_.device, order, &error);
  require(error, "create a queue");
  return created;
}

MemoryObject Session::create_memory(const PlanMemory& memory) {
  void* host = takes_host_pointer(memory) ? host_block(memory.bytes()) : nullptr;
  MemoryObject object;
  cl_int error = CL_SUCCESS;
  switch (memory.kind) {
    case PlanMemory::Kind::kBuffer:
      object.mem =
          CLWITNESS_CL(clCreateBuffer)(context_, memory.flags, memory.bytes(), host, &error);
      require(error, "create a buffer");
      break;
    case PlanMemory::Kind::kImage:
      object.mem = create_image(context_, memory, host, &error);
      require(error, "create an image");
      break;
    case PlanMemory::Kind::kShared:
      object.svm = CLWITNESS_CL(clSVMAlloc)(context_, CL_MEM_READ_WRITE, memory.bytes(), 0);
      require(object.svm != nullptr ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "allocate SVM");
      break;
  }
  return object;
}

void Session::build_kernels() {
  std::string long_spin(kSpinKernelSource);
  long_spin.insert(long_spin.find("spin"), "long_");
  const char* sources[] = {kEmptyKernelSource.data(), kSpinKernelSource.data(), long_spin.c_str()};
  cl_int error = CL_SUCCESS;
  cl_program program = CLWITNESS_CL(clCreateProgramWithSource)(context_, std::size(sources),
                                                               sources, nullptr, &error);
  require(error, "create a program");
  require(CLWITNESS_CL(clBuildProgram)(program, 1, &handles_.device, "", nullptr, nullptr),
          "build the synthetic kernels");
  const auto create = [&](const char* name) {
    cl_kernel kernel = CLWITNESS_CL(clCreateKernel)(program, name, &error);
    require(error, "create a kernel");
    return kernel;
  };
  empty_ = create("empty");
  spin_ = create("spin");
  long_spin_ = create("long_spin");
  cl_mem out = create_memory({.flags = CL_MEM_READ_WRITE, .extent = {sizeof(cl_uint), 1, 1}}).mem;
  for (cl_kernel kernel : {spin_, long_spin_}) set_argument(kernel, 0, out);
}

cl_kernel Session::kernel(std::uint32_t iterations, Nanoseconds duration) {
  if (iterations == 0) return empty_;
  cl_kernel chosen = duration < kLongKernel ? spin_ : long_spin_;
  set_argument(chosen, 1, iterations);
  return chosen;
}

void* host_block(std::size_t bytes) {
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  return block;
}

bool takes_host_pointer(const PlanMemory& memory) {
  return (memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
}

}  // namespace clwitness::live
