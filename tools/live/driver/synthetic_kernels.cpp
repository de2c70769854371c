#include "tools/live/driver/synthetic_kernels.h"

#include <algorithm>
#include <limits>

namespace clwitness::live {

std::uint32_t Speed::iterations(const Action& action) const {
  const double launch = ns_per_work_item * static_cast<double>(volume(action.extent) - 1);
  const double count = (static_cast<double>(action.duration) - launch) / ns_per_iteration;
  return static_cast<std::uint32_t>(
      std::clamp<double>(count, 0, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace clwitness::live
