#pragma once

#include <tuple>

#include "layer/opencl/hooks/call.h"

// Making contexts and memory objects, which takes time and can fail.
namespace clwitness::layer {

// Forwards and records a call that has an error code, or returns one.
template <typename Real, typename... Arguments>
auto recorded(Call& call, CallRecord record, Real real, Arguments... arguments) {
  ErrorCode error;
  const auto value = call.timed(real, error.substitute(arguments)...);
  record.result = error.result(value);
  call.record([&] { call.write(record); });
  return value;
}

template <typename Real, typename... Arguments>
cl_context create_context(Call& call, Real real, Arguments... arguments) {
  call.may_block();
  return recorded(call, {.kind = CallKind::kSetup}, real, arguments...);
}

// The size is the third argument from the end.
template <typename Real, typename... Arguments>
cl_mem create_buffer(Call& call, Real real, Arguments... arguments) {
  const std::size_t bytes = std::get<sizeof...(Arguments) - 3>(std::tuple(arguments...));
  return recorded(call, {.kind = CallKind::kAllocate, .bytes = bytes}, real, arguments...);
}

template <typename Real, typename... Arguments>
cl_mem create_memory(Call& call, Real real, Arguments... arguments) {
  return recorded(call, {.kind = CallKind::kAllocate}, real, arguments...);
}

inline void* allocate_shared(Call& call, decltype(&clSVMAlloc) real, cl_context context,
                             cl_svm_mem_flags flags, std::size_t bytes, cl_uint alignment) {
  void* memory = call.timed(real, context, flags, bytes, alignment);
  // It has no error code of its own.
  const cl_int result = memory != nullptr ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
  call.record([&] { call.write({.kind = CallKind::kAllocate, .result = result, .bytes = bytes}); });
  return memory;
}

}  // namespace clwitness::layer
