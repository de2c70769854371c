#pragma once

#include <string_view>

#include "tools/live/driver/live_device.h"

namespace clwitness::live {

// The only kernels that a plan ever runs. One work-item spins, so that the launch size and the
// duration can be chosen apart. The store is there to keep the loop; it all but never happens.
inline constexpr std::string_view kEmptyKernelSource = "kernel void empty(void) {}";
inline constexpr std::string_view kSpinKernelSource =
    "kernel void spin(global uint *out, uint n) {\n"
    "  if (get_global_id(0) | get_global_id(1) | get_global_id(2)) return;\n"
    "  uint x = n;\n"
    "  for (uint i = 0; i < n; i++) x = x * x + i;\n"
    "  if (x == 0xdeadbeef) *out = x;\n"
    "}";
// The flag, the answer and its copy have a cache line each. `turns` bounds the wait.
inline constexpr std::string_view kHandshakeKernelSource =
    "kernel void handshake(volatile global uint *words, uint turns, uint ticket) {\n"
    "  for (words[0] = ticket; turns > 0 && words[32] != ticket; turns--) {}\n"
    "  words[64] = words[32];\n"
    "}";

// A context on one device, through which a job does all its work. Each has a child process to
// itself, so its objects are left for the end of that process to release.
class Session {
 public:
  explicit Session(LiveDevice device);

  LiveDevice& device() { return device_; }
  cl_platform_id platform() const { return handles_.platform; }
  cl_device_id handle() const { return handles_.device; }
  cl_context context() const { return context_; }
  // In order, and made on first use.
  cl_command_queue queue() { return queue_ != nullptr ? queue_ : queue_ = create_queue({}); }

  // With profiling, unless the driver refuses that.
  cl_command_queue create_queue(const PlanQueue& queue);
  cl_mem create_buffer(std::size_t bytes, cl_mem_flags flags = 0, void* host = nullptr);
  void* allocate_svm(std::size_t bytes, cl_svm_mem_flags flags);
  cl_event create_user_event();
  cl_program build(std::string_view source, const char* options = "");

  // Does nothing the second time.
  void build_kernels();
  // `empty` or `spin`, with its arguments set. The rules judge a kernel's launches together, so
  // long ones go by a name of their own.
  cl_kernel kernel(std::uint32_t iterations, Nanoseconds duration = 0);
  cl_kernel new_handshake_kernel();

 private:
  LiveDevice device_;
  DeviceHandles handles_;
  cl_context context_;
  cl_command_queue queue_ = nullptr;
  cl_program program_ = nullptr;
  cl_kernel empty_ = nullptr;
  cl_kernel spin_ = nullptr;
  cl_kernel long_spin_ = nullptr;
};

// Zeroed and aligned to a page, as drivers want for zero-copy. It lasts as long as the process.
void* host_block(std::size_t bytes);

// Whether the flags oblige the creator to pass host memory.
inline bool takes_host_pointer(const PlanMemory& memory) {
  return (memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
}

}  // namespace clwitness::live
