#include "tools/clock/offset_survey.h"

namespace clwitness {
namespace {

// A command that contradicts itself says nothing of the clock beyond its first counter, and not
// even that if the next one disowns it.
CounterMask reliable_counters(const CommandTimes& times, const ClockModel& clock) {
  if (times.usable == 0) return 0;
  const auto inversion = clock.find_inversion(times, times.usable);
  if (!inversion && !clock.overrun(times.pin(), times.last())) return times.usable;
  return inversion && inversion->second == kSubmit ? 0 : bit(first_of(times.usable));
}

std::uint64_t trouble_in(const OffsetHistory& history) {
  constexpr std::uint64_t kOutliersInAJump = 16;
  return history.outliers + kOutliersInAJump * history.jumps.size();
}

}  // namespace

void OffsetSurvey::add(CommandTimes times, bool after_gap) {
  times.usable = reliable_counters(times, clock_);
  strict_.add(times, after_gap);
  if (has(times.usable, kQueued) && is_known(times.done)) {
    const HostTime in_time =
        times.done - clock_.least_time(times.values[kQueued], times.last().value);
    times.returned = std::max({in_time, times.entered, times.returned});
  }
  lenient_.add(times, after_gap);
}

OffsetHistory OffsetSurvey::finish() {
  OffsetHistory strict = strict_.finish();
  OffsetHistory lenient = lenient_.finish();
  const bool troubled = !strict.jumps.empty() || 16 * strict.outliers > strict.commands;
  if (!troubled || 8 * trouble_in(lenient) > trouble_in(strict)) return strict;

  lenient.late_queued = strict.largest_conflict;
  if (lenient.jumps.empty()) {
    // A punctual QUEUED exposes the late ones before it too.
    lenient.seed = strict.largest_conflict.first;
    lenient.seed->latest = kNoTime;
  }
  return lenient;
}

}  // namespace clwitness
