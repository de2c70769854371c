#pragma once

#include "tools/clock/jump_finder.h"

namespace clwitness {

// Follows a clock's offset twice: once holding QUEUED to the enqueue call, once only to the
// command's completion. A driver that stamps QUEUED when it gets round to a command, as some do
// behind a user event, makes the first see jumps where the second sees a sound clock.
class OffsetSurvey {
 public:
  explicit OffsetSurvey(const ClockModel& clock) : clock_(clock), strict_(clock), lenient_(clock) {}

  // As for JumpFinder.
  void add(CommandTimes times, bool after_gap);
  OffsetHistory finish();

 private:
  const ClockModel& clock_;
  JumpFinder strict_;
  JumpFinder lenient_;
};

}  // namespace clwitness
