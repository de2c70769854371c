#pragma once

#include "tools/os/environment.h"

namespace clwitness {

using os::environment_value;
using os::EnvironmentChanges;
using os::list_in_variable;

void apply_environment(const EnvironmentChanges& changes);

}  // namespace clwitness
