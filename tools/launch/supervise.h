#pragma once

#include "tools/os/supervise.h"

namespace clwitness {

using os::imitate;
using os::LaunchError;
using os::supervise;

}  // namespace clwitness
