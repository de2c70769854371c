#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tools/live/driver/synthetic_kernels.h"
#include "tools/proof/contradiction.h"

namespace clwitness::live {

// One kind of contradiction, as the C code that looks for it. It must be sound on any driver by
// itself, since it is all that the driver's engineers will see.
struct CCheck {
  // Runs in main() after the last round. Absent when `reading` or `opening` does it all.
  std::function<std::string(const Plan& plan, const Speed& speed)> body;
  // Replaces the usual way of reading counter k of command b into *value.
  std::string_view reading;
  // Runs in main() before the queues are made.
  std::string_view opening;
  bool needs_work = false;    // see ShrinkGoal
  bool needs_spread = false;  // likewise
};

CCheck c_check(const Contradiction& contradiction);

}  // namespace clwitness::live
