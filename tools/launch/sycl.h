#pragma once

#include <string>

#include "tools/os/environment.h"

namespace clwitness {

// `program` is looked up in PATH, and may be empty.
bool links_sycl_runtime(const std::string& program);

// What makes a SYCL runtime tell the library of its calls. Keeps the dispatcher, the subscribers
// and the layers that this process's environment selects.
os::EnvironmentChanges sycl_environment();

}  // namespace clwitness
