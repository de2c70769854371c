#include "tools/rules/jump_rule.h"

#include <algorithm>

#include "tools/rules/witness.h"

namespace clwitness {

void JumpRule::examine(Subject& subject) {
  const CommandTimes& times = subject.times;
  const ClockCourse& course = case_.hindsight.course;
  if (course.jumps.empty() || times.usable == 0) return;
  const Jump* jump = course.jump_between(times.entered, times.done);
  if (jump == nullptr || jump->idle != idle_) return;
  if (course.lost_from && times.id >= *course.lost_from) return subject.set_aside(kEveryCounter);

  bool torn = false;
  Stamp previous = times.pin();
  for (const Counter counter : kAllCounters) {
    if (!subject.usable(counter)) continue;
    const Stamp stamp = times.stamp(counter);
    torn |= clock_.precedes(stamp, previous) || clock_.conflict(times.pin(), stamp) ||
            case_.track.conflict(stamp, clock_);
    previous = stamp;
  }
  if (torn) {
    subject.accuse(times.usable, touched_);
  } else {
    touched_.wrong.try_emplace(times.label->type);
  }
}

bool JumpRule::fold_into_stale(Conclusions& conclusions) const {
  return case_.hindsight.course.jumps.size() > 1 &&
         conclusions.fold_into("counter-stale", touched_);
}

Tally JumpRule::jumps_tally(const JumpSummary& summary) const {
  Tally tally = touched_;
  tally.count = summary.count;
  tally.witness = span_witness(summary.largest, clock_);
  for (const Stamp& stamp : {summary.largest.first, summary.largest.second}) {
    tally.wrong.try_emplace(stamp.label->type);
  }
  return tally;
}

}  // namespace clwitness
