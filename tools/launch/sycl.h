#pragma once

#include <string_view>

#include "tools/os/environment.h"

namespace clwitness {

// By a library's file name.
bool is_sycl_runtime(std::string_view library);

// What makes a SYCL runtime tell the library of its calls. Keeps the dispatcher, the subscribers
// and the layers that this process's environment selects.
os::EnvironmentChanges sycl_environment();

}  // namespace clwitness
