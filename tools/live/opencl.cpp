#include "tools/live/opencl.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace clwitness::live {

void* loader_symbol(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (loader == nullptr) throw std::runtime_error("no OpenCL loader (libOpenCL.so.1) is installed");
  void* symbol = dlsym(loader, name);
  if (symbol == nullptr) throw std::runtime_error(fmt::format("the OpenCL loader lacks {}", name));
  return symbol;
}

void require(cl_int result, std::string_view action) {
  if (result == CL_SUCCESS) return;
  throw std::runtime_error(fmt::format("cannot {}: OpenCL error {}", action, result));
}

}  // namespace clwitness::live
