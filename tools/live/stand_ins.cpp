#include "tools/live/stand_ins.h"

#include <algorithm>
#include <limits>

namespace clwitness::live {

std::uint32_t Speed::iterations(const Step& step) const {
  const double launch = ns_per_work_item * static_cast<double>(volume(step.extent) - 1);
  const double count = (static_cast<double>(step.duration) - launch) / ns_per_iteration;
  return static_cast<std::uint32_t>(
      std::clamp<double>(count, 0, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace clwitness::live
