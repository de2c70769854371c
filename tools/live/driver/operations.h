#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tools/live/driver/session.h"

namespace clwitness::live {

inline constexpr CommandType kCommandBuffer = 0x12A8;

// The arguments of one enqueue call.
struct Operands {
  Session& session;
  cl_command_queue queue = nullptr;
  cl_kernel kernel = nullptr;
  cl_mem first = nullptr;
  cl_mem second = nullptr;
  void* first_svm = nullptr;
  void* second_svm = nullptr;
  void* mapped = nullptr;  // the first object's mapping, which a map sets
  void* data = nullptr;    // in host memory
  cl_bool blocking = CL_FALSE;
  cl_bitfield map_flags = 0;
  cl_bitfield migration_flags = 0;
  std::size_t bytes = 0;
  const std::size_t* region = nullptr;
  cl_uint dimensions = 1;
  const std::size_t* global_size = nullptr;
  const std::size_t* local_size = nullptr;
  std::vector<cl_event> wait_list;
  cl_event event = nullptr;  // set by the call
  std::size_t origin[3] = {};
  cl_uint pattern[4] = {};
  std::size_t pitch[2] = {};
};

enum class Mapping : std::uint8_t { kNone, kOpens, kCloses };

// One type of command, and the call that enqueues it.
struct Operation {
  CommandType type;
  Feature needs;
  std::vector<PlanMemory::Kind> memory;
  // As C, for a reproducer to replace each operand "o.NAME". EVENTS is the last three arguments.
  std::string_view call;
  cl_int (*enqueue)(Operands& o);
  Mapping mapping = Mapping::kNone;

  bool uses(const std::string& operand) const { return call.find("o." + operand) != call.npos; }
};

std::span<const Operation> operations();

// Null for a type that no plan can hold.
const Operation* find_operation(CommandType type);

// The type must be one that a plan can hold.
inline const Operation& operation_for(CommandType type) { return *find_operation(type); }

}  // namespace clwitness::live
