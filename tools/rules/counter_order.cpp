#include <fmt/core.h>

#include <algorithm>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

// Whether these counters are in order, and fit the host's window and the commands before.
bool are_sound(const TimedCommand& timed, CounterMask counters) {
  const ClockModel& clock = timed.clock.model;
  if (clock.find_inversion(timed.times, counters)) return false;
  const Stamp first = timed.times.stamp(first_of(counters));
  return !clock.conflict(first, timed.times.stamp(last_of(counters))) &&
         !timed.clock.track.conflict(first, clock);
}

// The counters missing from some largest sound set.
CounterMask fewest_to_blame(const TimedCommand& timed) {
  const CounterMask usable = timed.times.usable;
  int most = 0;
  CounterMask in_all = 0;
  for (CounterMask set = usable; set != 0; set = (set - 1) & usable) {
    if (std::popcount(set) < most || !are_sound(timed, set)) continue;
    in_all = std::popcount(set) > most ? set : in_all & set;
    most = std::popcount(set);
  }
  return usable & ~in_all;
}

// Whether the device's counters as a whole come too early for the host's.
bool execution_is_early(const TimedCommand& timed) {
  const CommandTimes& times = timed.times;
  const CounterMask host = times.usable & kHostCounters;
  if (host == 0 || !are_sound(timed, host)) return false;
  if (timed.clock.model.find_inversion(times, times.usable & kExecutionCounters)) return false;
  return shift_explains(timed, times.stamp(last_of(host)));
}

class CounterOrder : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    const CommandTimes& times = checked.times;
    const ClockModel& clock = checked.clock.model;
    const auto inversion = clock.find_inversion(times, times.usable);
    if (!inversion) return;
    const Stamp earlier = times.stamp(inversion->first);
    const Stamp later = times.stamp(inversion->second);
    const std::int64_t lead = clock.span(later.value, earlier.value);

    const bool shifted = execution_is_early(checked);
    const CounterMask wrong =
        shifted ? times.usable & kExecutionCounters : fewest_to_blame(checked);
    second_clock_ |= shifted && has(checked.split, kStart);
    blame_misplaced(checked, {.counters = wrong}, shifted, lead).offer(lead, [&] {
      return wrong_order(earlier, later, WrongOrder::Reason::kStates, clock);
    });
  }

  void describe(Finding& finding) const override {
    const auto& order = std::get<WrongOrder>(*finding.witness.contradiction);
    finding.message = fmt::format(
        "The counters are out of order on {}: {} comes before {}.{}", commands_text(finding),
        counter_name(order.later.counter), counter_name(order.earlier.counter),
        second_clock_ && !finding.affects_durations
            ? " START and END come from a second clock, which is not aligned with the first."
            : "");
    narrow_remedy(finding);
    // Neither of the two can be subtracted from the other.
    for (const Counter counter : {order.earlier.counter, order.later.counter}) {
      if (std::ranges::count(finding.counters, counter) == 0) finding.counters.push_back(counter);
    }
    std::ranges::sort(finding.counters);
  }

 private:
  bool second_clock_ = false;
};

}  // namespace

extern const RuleEntry kCounterOrder = rule_entry<CounterOrder>({
    .id = "counter-order",
    .level = Level::kProven,
    .summary = "A command's counters are out of order.",
    .specification = "A command is queued, then submitted, then running, then complete. Each "
                     "counter is the time of one of these changes.",
    .proof = "One counter is less than an earlier one of the same command, by more than a tick. "
             "No host times are needed. Equal counters pass. If moving START and END together "
             "puts them right, END - START is kept.",
    .consequence = "The counters are unsigned, so the difference comes out as about 1.8e19 ns and "
                   "ruins every sum and mean.",
    .remedy = "Subtract counters as signed numbers, and drop commands with a negative result.",
    .inference = "QUEUED <= SUBMIT <= START <= END <= COMPLETE. The profiling section does not say "
                 "so, but the conformance tests check it.",
    .example = "START is 337 us before SUBMIT.",
});

}  // namespace clwitness
