#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tools/live/driver/live_device.h"

namespace clwitness::live {

// The arguments of an enqueue call. A reproducer has its own C for each; see c_calls.cpp.
struct Operands {
  cl_platform_id platform = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_kernel kernel = nullptr;
  cl_mem first = nullptr;
  cl_mem second = nullptr;
  void* first_svm = nullptr;
  void* second_svm = nullptr;
  void* host_memory = nullptr;
  void* mapped = nullptr;  // the first object's mapping, which a map sets
  cl_bool blocking = CL_FALSE;
  cl_bitfield map_flags = 0;
  cl_bitfield migration_flags = 0;
  std::size_t bytes = 0;
  cl_uint dimensions = 1;
  const std::size_t* region = nullptr;
  const std::size_t* global_size = nullptr;
  const std::size_t* local_size = nullptr;
  cl_uint wait_count = 0;
  const cl_event* wait_list = nullptr;
  cl_event event = nullptr;  // which the call sets

  const void* svm_list[1] = {first_svm};
  std::size_t pitch[2] = {};
  static constexpr std::size_t origin[3] = {};
  static constexpr cl_uint pattern[4] = {};
};

enum class Mapping : std::uint8_t { kNone, kOpens, kCloses };

// One type of command, and how to enqueue it.
struct Operation {
  CommandType type;
  Feature needs;
  std::vector<PlanMemory::Kind> memory;
  // The call's own text, in which "o.NAME" is an operand and "o.events" its last three arguments.
  std::string_view text;
  cl_int (*enqueue)(Operands& o);
  Mapping mapping = Mapping::kNone;

  bool uses(const std::string& operand) const { return text.find("o." + operand) != text.npos; }
};

std::span<const Operation> operations();

// Null for a type that no plan can hold.
const Operation* find_operation(CommandType type);

// The type must be one that a plan can hold.
inline const Operation& operation_for(CommandType type) { return *find_operation(type); }

}  // namespace clwitness::live
