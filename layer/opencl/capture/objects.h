#pragma once

#include <CL/cl.h>

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "layer/os/lock.h"

// What the program told the driver and no query gives back.
namespace clwitness::layer::capture {

struct Argument {
  enum class Kind : std::uint8_t { kUnset, kValue, kMemory, kSampler, kQueue, kSvm };

  Kind kind = Kind::kUnset;
  std::size_t size = 0;
  std::string value;
};

// A memory object, sampler or queue that the program holds.
struct Handle {
  Argument::Kind kind = Argument::Kind::kUnset;
  std::uint32_t references = 0;
};

struct KernelEntry {
  std::string name;
  cl_context context = nullptr;
  std::vector<Argument> arguments;
};

struct SvmAllocation {
  std::size_t size = 0;
  cl_svm_mem_flags flags = 0;
};

using SvmAllocations = std::map<std::uintptr_t, SvmAllocation>;

// An entry is replaced when its address comes back as a new object.
struct Objects {
  Lock lock;
  std::unordered_map<cl_kernel, KernelEntry> kernels;  // only those to be captured
  std::unordered_map<const void*, Handle> handles;
  std::unordered_map<cl_event, cl_context> unset_user_events;
  SvmAllocations svm;
  std::atomic<bool> hastened{false};  // a capture has waited for the program's commands
};

// Never destroyed.
inline Objects* objects = nullptr;

}  // namespace clwitness::layer::capture
