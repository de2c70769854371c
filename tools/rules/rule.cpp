#include "tools/rules/rule.h"

namespace clwitness {

Evidence::Group& Rule::blame(CheckedCommand& checked, Evidence::Kind kind) {
  kind.blamed_before = checked.blamed_by;
  if (!checked.blamed_by) checked.blamed_by = rank_;
  Evidence::Group& group = evidence.add(checked.times.id, *checked.times.label, kind);
  checked.times.usable &= ~kind.counters;
  if (kind.effect == Effect::kShifted) {
    checked.shift = &group;
    checked.times.usable &= ~kExecutionCounters;
  }
  return group;
}

Evidence::Group& Rule::blame_misplaced(CheckedCommand& checked, Evidence::Kind kind,
                                       bool shift_explains, std::int64_t size) {
  if (shift_explains && (kind.counters & kDurationCounters) != 0) {
    kind.effect = Effect::kShifted;
    kind.assumed = true;
    checked.shift_size = size;
  }
  return blame(checked, kind);
}

bool shift_explains(const TimedCommand& timed, const Stamp& earliest) {
  const ClockModel& clock = timed.clock.model;
  const CommandTimes& times = timed.times;
  if (!clock.duration_fits(times)) return false;
  // END is out of place as well, so START is not wrong alone.
  if (device_gap(times.values[kEnd], earliest.value) > 0) return true;
  Stamp end = times.stamp(kEnd);
  end.value = earliest.value + times.duration();
  return end.bounded() && !clock.drifting(drift::kTypical).overrun(times.pin(), end);
}

}  // namespace clwitness
