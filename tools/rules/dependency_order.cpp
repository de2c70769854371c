#include <fmt/core.h>

#include <map>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

class DependencyOrder : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    const bool sync = checked.is_sync();
    if (open_breaches_ > 0 && !sync && checked.usable(kEnd)) settle(checked);

    // A marker may start before what it waits for has ended.
    const Counter counter = sync ? kEnd : kStart;
    if (!checked.usable(counter) || blame_early_release(checked, counter)) return;
    const Prerequisite* awaited = checked.prerequisite;
    if (awaited == nullptr || awaited->end.command == late_end_) return;
    const Stamp dependent = checked.times.stamp(counter);
    const ClockModel& clock = checked.clock.model;
    if (!clock.precedes(dependent, awaited->end) ||
        checked.clock.jumped(awaited->end.earliest, dependent.latest)) {
      return;
    }
    OpenBreach& open = breaches_[checked.shape().queue.id];
    blame_dependent(open);
    open = Breach{*awaited, dependent, clock, shift_explains(checked, awaited->end)};
    ++open_breaches_;
  }

  void finish(const RunEnd& /*end*/) override {
    for (auto& [queue, open] : breaches_) blame_dependent(open);
  }

  void describe(Finding& finding) const override {
    finding.message =
        fmt::format("By the driver's counters, {} ran before a dependency had ended: see {}.",
                    commands_text(finding), counters_text(finding));
    narrow_remedy(finding);
  }

 private:
  // A contradiction that is not yet blamed on either side.
  struct Breach {
    Prerequisite awaited;
    Stamp dependent;
    ClockModel clock;
    bool shifted;
  };
  using OpenBreach = std::optional<Breach>;

  bool blame_early_release(CheckedCommand& checked, Counter counter) {
    if (!is_known(checked.command.released)) return false;
    const ClockModel& clock = checked.clock.model;
    CommandTimes held = checked.times;
    held.entered = checked.command.released;
    // Not against the command's own QUEUED: a driver may stamp that only once the event is set.
    const auto conflict = checked.clock.track.conflict(held.stamp(counter), clock);
    if (!conflict || checked.clock.jumped(checked.times.entered, held.done)) return false;

    const bool shifted = clock.duration_fits(held) && is_known(held.done);
    blame_misplaced(checked, {.counters = bit(counter), .awaited = kUserEvent}, shifted,
                    conflict->excess)
        .offer(conflict->excess, [&] {
          OutsideWindow outside = terms_of(*conflict, clock);
          outside.after_user_event = true;
          return outside;
        });
    checked.times.usable &= ~kExecutionCounters;
    return true;
  }

  // If the next piece of work on an in-order queue also ends before the END that was waited for on
  // that queue, then that END is late, and the commands after it are innocent.
  void settle(const CheckedCommand& next) {
    OpenBreach& open = breaches_[next.shape().queue.id];
    if (!open) return;
    const Prerequisite& awaited = open->awaited;
    const Queue& queue = next.shape().queue;
    if (queue.id != awaited.queue || !queue.in_order || next.clock.index != awaited.domain ||
        !open->clock.precedes(next.times.stamp(kEnd), awaited.end)) {
      return blame_dependent(open);
    }
    late_end_ = awaited.end.command;
    close(open, awaited.end, false);
  }

  void blame_dependent(OpenBreach& open) {
    if (open) close(open, open->dependent, open->shifted);
  }

  void close(OpenBreach& open, const Stamp& culprit, bool shifted) {
    const Stamp& end = open->awaited.end;
    evidence
        .add(culprit.command, *culprit.kind,
             {.counters = bit(culprit.counter),
              .effect = shifted ? Effect::kShifted : Effect::kWrong,
              .assumed = shifted,
              .awaited = end.kind->type})
        .offer(open->clock.span(open->dependent.value, end.value), [&] {
          return wrong_order(end, open->dependent, open->awaited.reason, open->clock);
        });
    open.reset();
    --open_breaches_;
  }

  std::map<std::uint32_t, OpenBreach> breaches_;  // by queue
  std::size_t open_breaches_ = 0;
  std::optional<CommandId> late_end_;
};

}  // namespace

extern const RuleEntry kDependencyOrder = rule_entry<DependencyOrder>({
    .id = "dependency-order",
    .level = Level::kProven,
    .summary = "By its counters, a command did not wait for its dependencies.",
    .specification = "A command runs only when its wait list and every earlier barrier are "
                     "complete. A marker or barrier completes only after all that it waits for.",
    .proof = "A command starts, or a marker or barrier ends, before the END of a command on the "
             "same device that it had to wait for. Or it does so before the host set a user event "
             "in its wait list. Either the counters are wrong, or the driver really ran it too "
             "soon. These pass: a marker that only starts early, and overlap of independent "
             "commands on an in-order queue.",
    .consequence = "The interval between two markers misses the work between them, and timelines "
                   "show effects before their causes.",
    .remedy = "Do not rely on the order or spacing of these commands' counters. Time each alone, "
              "with a clFinish before and after it.",
    .section = "Markers, Barriers and Waiting for Events",
    .inference = "The counters show the same order as the commands' states.",
    .example = "A marker after a kernel of 9 ms ends 8 ms before that kernel does.",
});

}  // namespace clwitness
