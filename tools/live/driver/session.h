#pragma once

#include <cstdint>

#include "tools/live/driver/live_device.h"
#include "tools/live/plan/plan.h"

namespace clwitness::live {

struct MemoryObject {
  cl_mem mem = nullptr;
  void* svm = nullptr;
  void* mapped = nullptr;
};

// A context on one device, and the objects that plans need in it. Each has a child process to
// itself, so its objects are left for the end of that process to release.
class Session {
 public:
  explicit Session(const LiveDevice& device);

  cl_platform_id platform() const { return handles_.platform; }
  cl_context context() const { return context_; }

  // With profiling, unless the driver refuses that.
  cl_command_queue create_queue(const PlanQueue& queue);
  MemoryObject create_memory(const PlanMemory& memory);
  cl_event create_user_event();
  cl_program build(std::string_view source, const char* options = "");
  // Does nothing the second time.
  void build_kernels();

  // The synthetic kernel, with its arguments set. The rules judge a kernel's launches together, so
  // long ones go by a name of their own.
  cl_kernel kernel(std::uint32_t iterations, Nanoseconds duration = 0);
  cl_kernel new_handshake_kernel();

 private:
  DeviceHandles handles_;
  cl_context context_ = nullptr;
  cl_program program_ = nullptr;
  cl_kernel empty_ = nullptr;
  cl_kernel spin_ = nullptr;
  cl_kernel long_spin_ = nullptr;
};

cl_kernel create_kernel(cl_program program, const char* name);

template <typename Value>
void set_argument(cl_kernel kernel, cl_uint index, const Value& value) {
  require(CLWITNESS_CL(clSetKernelArg)(kernel, index, sizeof value, &value),
          "set a kernel's argument");
}

// Zeroed and aligned to a page, as drivers want for zero-copy. It lasts as long as the process.
void* host_block(std::size_t bytes);

// Whether the flags oblige the creator to pass host memory.
bool takes_host_pointer(const PlanMemory& memory);

}  // namespace clwitness::live
