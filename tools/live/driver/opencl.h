#pragma once

#include <CL/cl.h>

#include <string_view>

// The program does not link the ICD loader, since it must start where there is none. This finds one
// of the loader's functions on first use, which must be in a child process.
#define CLWITNESS_CL(function)                                                              \
  ([] {                                                                                     \
    static const auto pointer =                                                             \
        reinterpret_cast<decltype(&(function))>(clwitness::live::loader_symbol(#function)); \
    return pointer;                                                                         \
  }())

namespace clwitness::live {

// Throws when there is no loader, or when it lacks the function.
void* loader_symbol(const char* name);

// Null when the platform lacks it.
template <typename Function>
Function extension_function(cl_platform_id platform, const char* name) {
  return reinterpret_cast<Function>(
      CLWITNESS_CL(clGetExtensionFunctionAddressForPlatform)(platform, name));
}

// Throws unless `result` is CL_SUCCESS. `action` completes "cannot ...".
void require(cl_int result, std::string_view action);

}  // namespace clwitness::live
