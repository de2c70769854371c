#include "tools/clock/track.h"

namespace clwitness {

std::size_t count_breaks(std::span<const CommandTimes> commands, const ClockModel& clock) {
  std::size_t breaks = 0;
  Track track;
  for (const CommandTimes& command : commands) {
    const Stamp pin = command.pin();
    const Stamp last = command.last();
    const bool too_long = clock.overrun(pin, last).has_value();
    if (too_long || track.conflict(pin, clock) || track.conflict(last, clock)) {
      ++breaks;
      track = {};
    }
    track.add(pin, clock);
    if (!too_long) track.add(last, clock);
  }
  return breaks;
}

}  // namespace clwitness
