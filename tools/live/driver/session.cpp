#include "tools/live/driver/session.h"

#include <cstdlib>
#include <memory>
#include <new>

#include "tools/live/driver/handshake.h"

namespace clwitness::live {
namespace {

constexpr Nanoseconds kLongKernel = 3 * kMillisecond;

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

cl_event Session::create_user_event() {
  cl_int error = CL_SUCCESS;
  cl_event event = CLWITNESS_CL(clCreateUserEvent)(context_, &error);
  require(error, "create a user event");
  return event;
}

cl_program Session::build(std::string_view source, const char* options) {
  const char* text = source.data();
  const std::size_t length = source.size();
  cl_int error = CL_SUCCESS;
  cl_program program = CLWITNESS_CL(clCreateProgramWithSource)(context_, 1, &text, &length, &error);
  require(error, "create a program");
  require(CLWITNESS_CL(clBuildProgram)(program, 1, &handles_.device, options, nullptr, nullptr),
          "build a kernel");
  return program;
}

void Session::build_kernels() {
  if (program_ != nullptr) return;
  std::string source(kSpinKernelSource);
  source.insert(source.find("spin"), "long_");
  program_ = build(
      source.append(kSpinKernelSource).append(kEmptyKernelSource).append(kHandshakeKernelSource));
  empty_ = create_kernel(program_, "empty");
  spin_ = create_kernel(program_, "spin");
  long_spin_ = create_kernel(program_, "long_spin");
  cl_mem out = create_memory({.flags = CL_MEM_READ_WRITE, .extent = {sizeof(cl_uint), 1, 1}}).mem;
  for (cl_kernel kernel : {spin_, long_spin_}) set_argument(kernel, 0, out);
}

cl_kernel Session::kernel(std::uint32_t iterations, Nanoseconds duration) {
  if (iterations == 0) return empty_;
  cl_kernel chosen = duration < kLongKernel ? spin_ : long_spin_;
  set_argument(chosen, 1, iterations);
  return chosen;
}

cl_kernel Session::new_handshake_kernel() {
  build_kernels();
  return create_kernel(program_, "handshake");
}

cl_kernel create_kernel(cl_program program, const char* name) {
  cl_int error = CL_SUCCESS;
  cl_kernel kernel = CLWITNESS_CL(clCreateKernel)(program, name, &error);
  require(error, "create a kernel");
  return kernel;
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

bool takes_host_pointer(const PlanMemory& memory) {
  return (memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
}

}  // namespace clwitness::live
