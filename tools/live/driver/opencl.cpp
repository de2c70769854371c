#include "tools/live/driver/opencl.h"

#include <fmt/core.h>

#include <stdexcept>

#include "tools/launch/opencl_library.h"

namespace clwitness::live {

void* loader_symbol(const char* name) {
  void* symbol = opencl_library().symbol(name);
  if (symbol == nullptr) throw std::runtime_error(fmt::format("the OpenCL library lacks {}", name));
  return symbol;
}

void require(cl_int result, std::string_view action) {
  if (result == CL_SUCCESS) return;
  throw std::runtime_error(fmt::format("cannot {}: OpenCL error {}", action, result));
}

}  // namespace clwitness::live
