#pragma once

#include "tools/clock/clock_model.h"

namespace clwitness {

// Where a device's clock stands, from readings that agree. Two of them say all that matters to
// later ones: the one that allows the clock to be least ahead, and the one least behind.
class Track {
 public:
  bool empty() const { return !is_known(floor_.earliest) && !is_known(ceiling_.latest); }

  std::optional<Conflict> conflict(const Stamp& stamp, const ClockModel& clock) const {
    if (auto found = clock.overrun(floor_, stamp)) return found;
    return clock.overrun(stamp, ceiling_);
  }

  void add(const Stamp& stamp, const ClockModel& clock) {
    if (is_known(stamp.earliest) &&
        (!is_known(floor_.earliest) ||
         floor_.earliest + clock.least_time(floor_.value, stamp.value) - stamp.earliest <=
             clock.disturbance(floor_, stamp))) {
      floor_ = stamp;
    }
    if (is_known(stamp.latest) &&
        (!is_known(ceiling_.latest) ||
         stamp.latest + clock.least_time(stamp.value, ceiling_.value) - ceiling_.latest <=
             clock.disturbance(ceiling_, stamp))) {
      ceiling_ = stamp;
    }
  }

 private:
  Stamp floor_;
  Stamp ceiling_;
};

}  // namespace clwitness
