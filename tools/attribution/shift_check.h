#pragma once

#include <algorithm>
#include <map>

#include "tools/rules/rule.h"

namespace clwitness {

// Tests assumed shifts against the commands around them. A duration may fit its own window, when
// that is wide, and yet leave no time for the rest of the work on its in-order queue.
class ShiftCheck {
 public:
  // Once all rules have examined the command.
  void add(const CheckedCommand& checked) {
    const CommandTimes& times = checked.times;
    const Queue& queue = checked.shape().queue;
    if (!queue.in_order || !checked.duration_holds() || checked.is_sync() ||
        !is_known(times.entered)) {
      return;
    }
    Backlog& backlog = backlogs_[queue.id];
    if (times.entered >= backlog.until) backlog = {times.entered, times.entered};
    const ClockModel& clock = checked.clock.model;
    const std::int64_t duration = clock.least_time(times.values[kStart], times.values[kEnd]);
    backlog.until += std::clamp<std::int64_t>(duration - clock.resolution(), 0, kLongest);
    if (checked.shift_size > 0) {
      backlog.shift = checked.shift;
      backlog.shift_size = checked.shift_size;
    }
    if (!is_known(times.done) || backlog.until <= times.done) return;

    // Slight overlap is honest.
    const std::int64_t slack =
        std::min(backlog.shift_size / 2, (backlog.until - backlog.from) / 16);
    if (backlog.shift != nullptr && backlog.until - times.done <= slack + 2 * clock.tick()) return;
    if (backlog.shift != nullptr) ++backlog.shift->overfull;
    backlog = {};
  }

 private:
  static constexpr std::int64_t kLongest = std::int64_t{1} << 44;

  // Work that cannot have been over before `until`, if its durations are right.
  struct Backlog {
    HostTime from = kNoTime;
    HostTime until = kNoTime;
    Evidence::Group* shift = nullptr;  // the latest assumed shift in it
    std::int64_t shift_size = 0;
  };

  std::map<std::uint32_t, Backlog> backlogs_;  // by queue
};

}  // namespace clwitness
