#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tools/live/driver/live_device.h"
#include "tools/live/driver/opencl.h"
#include "tools/live/plan/plan.h"

namespace clwitness::live {

// An action's arguments, as OpenCL objects.
struct Operands {
  cl_platform_id platform = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_kernel kernel = nullptr;
  std::array<cl_mem, 2> mem = {};
  std::array<void*, 2> svm = {};
  void* host = nullptr;
  void** mapped = nullptr;  // where the first memory object's mapping is kept
  cl_bool blocking = CL_FALSE;
  cl_bitfield flags = 0;
  std::size_t bytes = 0;
  cl_uint dimensions = 1;
  const std::size_t* extent = nullptr;
  const std::size_t* local_size = nullptr;
  cl_uint wait_count = 0;
  const cl_event* wait_list = nullptr;
  cl_event* event = nullptr;
};

enum class Mapping : std::uint8_t { kNone, kOpens, kCloses };

// One type of command: how to enqueue it, and how a reproducer spells the same call.
struct Operation {
  CommandType type;
  Feature needs;
  std::vector<PlanMemory::Kind> memory;
  // A format whose fields are named after the operands.
  std::string_view c_call;
  cl_int (*enqueue)(const Operands& operands);
  Mapping mapping = Mapping::kNone;

  // Whether c_call has the field.
  bool uses(std::string_view field) const;
};

std::span<const Operation> operations();

// Null for a type that no plan can hold.
const Operation* find_operation(CommandType type);

// The type must be one that a plan can hold.
inline const Operation& operation_for(CommandType type) { return *find_operation(type); }

// The number of dimensions that a kernel's launch needs.
cl_uint dimensions_of(const Action& action);

}  // namespace clwitness::live
