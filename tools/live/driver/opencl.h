#pragma once

#include <CL/cl.h>
#include <fmt/core.h>

#include <stdexcept>

#include "tools/launch/opencl_library.h"

// The program does not link the ICD loader, since it must start where there is none. This finds one
// of the loader's functions on first use, which must be in a child process.
#define CLWITNESS_CL(function)                                                              \
  ([] {                                                                                     \
    static const auto pointer =                                                             \
        reinterpret_cast<decltype(&(function))>(clwitness::live::loader_symbol(#function)); \
    return pointer;                                                                         \
  }())

// Calls it, and throws if it fails. Leave out the last argument of one that makes an object.
#define CLWITNESS_CHECKED(function, ...) \
  clwitness::live::checked(#function, CLWITNESS_CL(function), __VA_ARGS__)

namespace clwitness::live {

inline void* loader_symbol(const char* name) {
  void* symbol = opencl_library().symbol(name);
  if (symbol == nullptr) throw std::runtime_error(fmt::format("the OpenCL library lacks {}", name));
  return symbol;
}

// Null when the platform lacks it.
template <typename Function>
Function* extension_function(cl_platform_id platform, const char* name) {
  return reinterpret_cast<Function*>(
      CLWITNESS_CL(clGetExtensionFunctionAddressForPlatform)(platform, name));
}

inline void require(std::string_view call, cl_int error) {
  if (error != CL_SUCCESS) throw std::runtime_error(fmt::format("{} gave error {}", call, error));
}

auto checked(std::string_view name, auto function, auto... arguments) {
  if constexpr (std::is_invocable_v<decltype(function), decltype(arguments)...>) {
    require(name, function(arguments...));
  } else {
    cl_int error = CL_SUCCESS;
    auto* object = function(arguments..., &error);
    require(name, error);
    return object;
  }
}

}  // namespace clwitness::live
