#include "tools/clock/clock_survey.h"

namespace clwitness {

void ClockSurvey::add(const CommandTimes& times) {
  strict_.add(times);
  CommandTimes lenient = times;
  if (has(times.usable, kQueued) && is_known(times.done)) {
    const HostTime in_time =
        times.done - clock_.least_time(times.values[kQueued], times.last().value);
    lenient.returned = std::max({in_time, times.entered, times.returned});
    ++lenient_bounds_;
  }
  lenient_.add(lenient);
}

ClockCourse ClockSurvey::finish() {
  ClockCourse strict = strict_.finish();
  const ClockCourse lenient = lenient_.finish();
  const bool troubled = !strict.jumps.empty() || 16 * strict.dissenters > strict.commands;
  const bool cured =
      lenient_bounds_ > 0 && lenient.jumps.empty() && 8 * lenient.dissenters <= strict.dissenters;
  if (!troubled || !cured) return strict;

  ClockCourse course{.queued_comes_late = true};
  // A punctual QUEUED exposes the late ones before it too.
  if (!strict.jumps.empty()) {
    course.seed = (strict.steps.count > 0 ? strict.steps : strict.idle_losses).largest.first;
    course.seed->latest = kNoTime;
  }
  return course;
}

}  // namespace clwitness
