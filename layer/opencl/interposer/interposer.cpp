// The way in on macOS. When this library is in DYLD_INSERT_LIBRARIES, dyld sends every other
// library's calls of Apple's OpenCL framework here, and this library's own calls to the framework.

#include "layer/opencl/interposer/interposer.h"

#include "layer/opencl/forwarding.h"
#include "layer/opencl/hooks/hook_table.h"
#include "layer/os/export.h"

namespace clwitness::layer {
namespace {

cl_icd_dispatch framework_functions() {
  cl_icd_dispatch functions{};
#define CLWITNESS_TAKE(name, arity) functions.name = name;
  CLWITNESS_OPENCL_1_2_FUNCTIONS(CLWITNESS_TAKE)
#undef CLWITNESS_TAKE
  return functions;
}

const cl_icd_dispatch& interposer_table() {
  static const cl_icd_dispatch table = with_hooks(framework_functions(), Source::kInterposer);
  return table;
}

#define CLWITNESS_DEFINE(name, arity) \
  CLWITNESS_FORWARDER(interposed_##name, name, arity, interposer_table())
CLWITNESS_OPENCL_1_2_FUNCTIONS(CLWITNESS_DEFINE)
#undef CLWITNESS_DEFINE

#define CLWITNESS_PAIR(name, arity) \
  {reinterpret_cast<void*>(interposed_##name), reinterpret_cast<void*>(name)},
CLWITNESS_INTERPOSE_SECTION const Interposition kInterpositions[] = {
    CLWITNESS_OPENCL_1_2_FUNCTIONS(CLWITNESS_PAIR)};
#undef CLWITNESS_PAIR

}  // namespace

std::span<const Interposition> interpositions() { return kInterpositions; }

}  // namespace clwitness::layer
