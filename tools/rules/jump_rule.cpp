#include "tools/rules/jump_rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace clwitness {
namespace {

bool is_torn(const TimedCommand& timed) {
  const CommandTimes& times = timed.times;
  const ClockModel& clock = timed.clock.model;
  return clock.find_inversion(times, times.usable) ||
         std::ranges::any_of(kAllCounters, [&](Counter counter) {
           return timed.usable(counter) &&
                  (clock.conflict(times.first(), times.stamp(counter)) ||
                   timed.clock.track.conflict(times.stamp(counter), clock));
         });
}

// Whether the jump surely lies outside START to END: the duration fits with it, and not without.
bool spares_duration(const Jump& jump, CommandTimes times, const ClockModel& clock) {
  if (!clock.duration_fits(times)) return false;
  times.values[kEnd] -= std::llround(static_cast<double>(jump.size) / clock.scale());
  return jump.idle || !clock.duration_fits(times);
}

}  // namespace

void JumpRule::examine(CheckedCommand& checked) {
  const CommandTimes& times = checked.times;
  const OffsetHistory& history = checked.clock.domain.history;
  if (history.jumps.empty() || times.usable == 0) return;
  const Jump* jump = history.jump_between(times.entered, times.done);
  if (jump == nullptr || jump->idle != idle_ || !is_torn(checked)) return;
  const bool spared = spares_duration(*jump, times, checked.clock.model);
  blame(checked, {.counters = times.usable, .effect = spared ? Effect::kShifted : Effect::kWrong});
}

void JumpRule::finish(const RunEnd& end) {
  for (const ClockDomain& domain : facts_.clocks.domains) {
    const JumpSummary& more = idle_ ? domain.history.idle_losses : domain.history.steps;
    if (more.count == 0) continue;
    const ClockModel clock = facts_.clock_of(domain);
    if (more.largest.excess > jumps_.largest.excess) jumped_clock_ = clock;
    jumps_.add(more);
    for (const Stamp& stamp : {more.largest.first, more.largest.second}) {
      evidence.groups[{.type = stamp.kind->type}].offer(
          more.largest.excess, [&] { return terms_of(more.largest, clock); });
    }
  }
  if (jumps_.count == 0) return;
  end.notes.push_back(fmt::format("Counters on either side of {} cannot be compared.",
                                  idle_ ? "an idle spell" : "a jump"));
}

void JumpRule::count_jumps(Finding& finding) const {
  finding.count = jumps_.count;
  finding.counters = {kAllCounters.begin(), kAllCounters.end()};
}

}  // namespace clwitness
