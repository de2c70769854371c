#pragma once

#include "tools/os/program.h"

namespace clwitness {

using os::shell_word;

}  // namespace clwitness
