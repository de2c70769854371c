#include "tools/live/driver/session.h"

#include <cstdlib>
#include <memory>
#include <new>

namespace clwitness::live {

Session::Session(LiveDevice device)
    : device_(std::move(device)),
      handles_(open_device(device_)),
      context_(created("create a context", CLWITNESS_CL(clCreateContext), nullptr, 1,
                       &handles_.device, nullptr, nullptr)) {}

cl_command_queue Session::create_queue(const PlanQueue& queue) {
  const auto create = CLWITNESS_CL(clCreateCommandQueue);
  const cl_bitfield order = queue.in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  cl_int error = CL_SUCCESS;
  cl_command_queue timed = create(context_, handle(), order | CL_QUEUE_PROFILING_ENABLE, &error);
  return error == CL_SUCCESS ? timed : created("create a queue", create, context_, handle(), order);
}

cl_mem Session::create_buffer(std::size_t bytes, cl_mem_flags flags, void* host) {
  return created("create a buffer", CLWITNESS_CL(clCreateBuffer), context_, flags, bytes, host);
}

void* Session::allocate_svm(std::size_t bytes, cl_svm_mem_flags flags) {
  void* block = CLWITNESS_CL(clSVMAlloc)(context_, flags, bytes, 0);
  if (block == nullptr) throw std::runtime_error("cannot allocate SVM");
  return block;
}

cl_event Session::create_user_event() {
  return created("create a user event", CLWITNESS_CL(clCreateUserEvent), context_);
}

cl_program Session::build(std::string_view source, const char* options) {
  const char* text = source.data();
  const std::size_t length = source.size();
  cl_program program = created("create a program", CLWITNESS_CL(clCreateProgramWithSource),
                               context_, 1, &text, &length);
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
  cl_mem out = create_buffer(sizeof(cl_uint), CL_MEM_READ_WRITE);
  for (cl_kernel kernel : {spin_, long_spin_}) set_argument(kernel, 0, out);
}

cl_kernel Session::kernel(std::uint32_t iterations, Nanoseconds duration) {
  constexpr Nanoseconds kLongKernel = 3 * kMillisecond;
  build_kernels();
  if (iterations == 0) return empty_;
  cl_kernel chosen = duration < kLongKernel ? spin_ : long_spin_;
  set_argument(chosen, 1, iterations);
  return chosen;
}

cl_kernel Session::new_handshake_kernel() {
  build_kernels();
  return create_kernel(program_, "handshake");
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
