#include "tools/durations/busy_stretch.h"

namespace clwitness::durations {

void BusyStretch::sort_by_start() {
  if (launches_.empty()) return;
  // The device's clock may wrap.
  const auto start = [origin = launches_.front().start](const Launch& launch) {
    return device_gap(origin, launch.start);
  };
  if (!std::ranges::is_sorted(launches_, {}, start)) std::ranges::stable_sort(launches_, {}, start);
}

}  // namespace clwitness::durations
