#pragma once

#include "layer/opencl/hooks/hook.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer {

// The arguments of a clEnqueue* call as plain words, and what they mean. In this form one piece of
// code serves every signature.
struct EnqueueArguments {
  const EnqueueLayout& layout;
  const std::uint64_t* words;

  template <typename Pointer>
  Pointer pointer(std::size_t index) const {
    return reinterpret_cast<Pointer>(static_cast<std::uintptr_t>(words[index]));
  }

  // Only a command buffer has more than one.
  [[gnu::always_inline]] CommandBufferEntry queues() const {
    if (layout.command_buffer == 0) return {pointer<cl_command_queue>(0), 1};
    const auto* substitutes = pointer<const cl_command_queue*>(1);
    if (words[0] != 0 && substitutes != nullptr) {
      return {substitutes[0], static_cast<std::uint32_t>(words[0])};
    }
    return command_buffer_table.get(pointer<void*>(layout.command_buffer));
  }
};

// Makes the call for `context`, with `added` as its event unless that is null. Returns its error
// code.
using ForwardEnqueue = cl_int (*)(const void* context, cl_event* added);

void enqueue_any(Call& call, const std::uint64_t* words, ForwardEnqueue forward,
                 const void* context);

inline cl_event* or_added(cl_event* own, cl_event* added) { return added != nullptr ? added : own; }
template <typename Other>
Other or_added(Other argument, cl_event* /*added*/) {
  return argument;
}

template <typename Result, typename... Arguments>
Result enqueue(Call& call, Result(CL_API_CALL* real)(Arguments...), Arguments... arguments) {
  const std::uint64_t words[] = {repair::to_word(arguments)...};
  Result value{};
  const auto forward = [&](cl_event* added) {
    ErrorCode error;
    value = real(error.substitute(or_added(arguments, added))...);
    return error.result(value);
  };
  const auto invoke = [](const void* context, cl_event* added) {
    return (*static_cast<const decltype(forward)*>(context))(added);
  };
  enqueue_any(call, words, invoke, &forward);
  return value;
}

// The same code, compiled for the layout of the call that programs make most.
Body<decltype(&clEnqueueNDRangeKernel)> launch_kernel;

}  // namespace clwitness::layer
