#include "layer/opencl/hooks/hooked_library.h"

#include "layer/opencl/dispatch_functions.h"
#include "layer/opencl/hooks/hook_table.h"

namespace clwitness::layer {

cl_icd_dispatch with_hooks(const cl_icd_dispatch& real, Source source) noexcept {
  const cl_icd_dispatch* hooks = make_hook_table(&real, kDispatchSlots, source);
  if (hooks == nullptr) return real;
  cl_icd_dispatch table{};
#define CLWITNESS_CHOOSE(name, arity) table.name = hooks->name != nullptr ? hooks->name : real.name;
  CLWITNESS_DISPATCH_FUNCTIONS(CLWITNESS_CHOOSE)
#undef CLWITNESS_CHOOSE
  return table;
}

}  // namespace clwitness::layer
