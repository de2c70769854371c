#pragma once

#include "tools/clock/course_finder.h"

namespace clwitness {

// Follows a device's clock twice: once holding QUEUED to the enqueue call, once only to the
// command's completion. A driver that stamps QUEUED when it gets round to a command, as some do
// behind a user event, makes the first see jumps where the second sees a sound clock.
class ClockSurvey {
 public:
  ClockSurvey(const ClockModel& clock, std::uint64_t resolution)
      : clock_(clock), strict_(clock, resolution), lenient_(clock, resolution) {}

  // In order of enqueue.
  void add(const CommandTimes& times);
  ClockCourse finish();

 private:
  const ClockModel& clock_;
  CourseFinder strict_;
  CourseFinder lenient_;
  std::uint64_t lenient_bounds_ = 0;
};

}  // namespace clwitness
