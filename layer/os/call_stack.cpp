#include "layer/os/call_stack.h"

#include <unwind.h>

namespace clwitness::layer::os {

void walk_call_stack(bool (*visit)(std::uintptr_t address, void* data) noexcept, void* data) {
  struct Walk {
    decltype(visit) function;
    void* data;
  } walk{visit, data};
  const auto step = [](_Unwind_Context* frame, void* argument) {
    const Walk& visitor = *static_cast<Walk*>(argument);
    const std::uintptr_t return_address = _Unwind_GetIP(frame);
    const bool more = return_address != 0 && visitor.function(return_address - 1, visitor.data);
    return more ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(step, &walk);
}

}  // namespace clwitness::layer::os
