// Exports the functions of OpenCL 1.2 and no others, and serves them from the simulated driver.

#include <dlfcn.h>

#include "layer/opencl/forwarding.h"

namespace {

// The simulated driver leaves it to a loader to refuse a call whose first handle is null.
template <typename First, typename... Rest>
bool lacks_handle(First first, Rest... /*rest*/) {
  if constexpr (std::is_same_v<First, cl_event> || std::is_same_v<First, cl_command_queue> ||
                std::is_same_v<First, cl_context> || std::is_same_v<First, cl_mem>) {
    return first == nullptr;
  }
  return false;
}
bool lacks_handle(cl_uint count, const cl_event* events) {
  return count == 0 || events == nullptr || events[0] == nullptr;
}
bool lacks_handle() { return false; }

template <auto kSlot, typename Result, typename... Parameters>
void check_handle(cl_icd_dispatch& table, Result (*unchecked)(Parameters...)) {
  static const auto serve = clwitness::layer::or_refusal(unchecked);
  table.*kSlot = [](Parameters... arguments) {
    using Signature = clwitness::layer::Signature<Result (*)(Parameters...)>;
    return lacks_handle(arguments...) ? Signature::refuse(arguments...) : serve(arguments...);
  };
}

cl_icd_dispatch simulated_functions() {
  void* driver = dlopen("libclwitness_sim.so", RTLD_NOW);
  const auto lookup = reinterpret_cast<decltype(&clGetExtensionFunctionAddress)>(
      dlsym(driver, "clGetExtensionFunctionAddress"));
  const auto list = reinterpret_cast<decltype(&clGetPlatformIDs)>(lookup("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  list(1, &platform, nullptr);
  cl_icd_dispatch functions = **reinterpret_cast<cl_icd_dispatch**>(platform);
  functions.clGetPlatformIDs = list;
  functions.clGetExtensionFunctionAddress = lookup;
  // As real libraries do, it serves some calls through its own exported functions.
  functions.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, cl_uint waits,
                               const cl_event* wait_list, cl_event* event) {
    const std::size_t one = 1;
    return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, waits, wait_list, event);
  };
#define CHECK(name, arity) check_handle<&cl_icd_dispatch::name>(functions, functions.name);
  CLWITNESS_OPENCL_1_2_FUNCTIONS(CHECK)
  return functions;
}

const cl_icd_dispatch& vendor_table() {
  static const cl_icd_dispatch table = simulated_functions();
  return table;
}

}  // namespace

#define DEFINE(name, arity) extern "C" CLWITNESS_FORWARDER(name, name, arity, vendor_table())
CLWITNESS_OPENCL_1_2_FUNCTIONS(DEFINE)

extern "C" int clVendorsOwnFunction() { return 42; }
