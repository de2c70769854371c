#include <fmt/core.h>

#include <algorithm>

#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kCounterOrder;

namespace {

class CounterOrder : public Rule {
 public:
  using Rule::Rule;

  void examine(Subject& subject) override {
    const CommandTimes& times = subject.times;
    const auto inversion = find_inversion(times, times.usable);
    if (!inversion) return;
    const Stamp earlier = times.stamp(inversion->first);
    const Stamp later = times.stamp(inversion->second);
    tally_.offer(clock_.span(later.value, earlier.value), [&] {
      pair_ = *inversion;
      return order_witness(earlier, later, "it is the later state");
    });
    subject.accuse(blame(times), tally_);
  }

  void conclude(Conclusions& conclusions) override {
    if (tally_.count == 0) return;
    const bool durations_hold = !has(tally_.counters(), kStart) && !has(tally_.counters(), kEnd);
    Finding& finding = conclusions.add(
        kCounterOrder.page, tally_,
        fmt::format("The counters are out of order on {}: {} comes before {}.",
                    tally_.commands_text(), counter_name(pair_.second), counter_name(pair_.first)),
        durations_hold ? "END - START is not affected. Subtract other counters as signed numbers, "
                         "and drop negative results."
                       : "");
    finding.counters.clear();
    for (const Counter counter : kAllCounters) {
      if (has(tally_.counters() | bit(pair_.first) | bit(pair_.second), counter)) {
        finding.counters.push_back(counter);
      }
    }
  }

 private:
  using Pair = std::pair<Counter, Counter>;

  std::optional<Pair> find_inversion(const CommandTimes& times, CounterMask among) const {
    if (among == 0) return std::nullopt;
    Counter highest = first_of(among);
    for (const Counter counter : kAllCounters) {
      if (!has(among, counter)) continue;
      if (device_gap(times.values[highest], times.values[counter]) >= 0) {
        highest = counter;
      } else if (clock_.precedes(times.stamp(counter), times.stamp(highest))) {
        return Pair{highest, counter};
      }
    }
    return std::nullopt;
  }

  // The counters missing from some largest set that is in order and fits the host's window.
  CounterMask blame(const CommandTimes& times) const {
    int most = 0;
    CounterMask in_all = 0;
    for (CounterMask set = times.usable; set != 0; set = (set - 1) & times.usable) {
      if (std::popcount(set) < most || find_inversion(times, set)) continue;
      if (clock_.conflict(times.stamp(first_of(set)), times.stamp(last_of(set)))) continue;
      in_all = std::popcount(set) > most ? set : in_all & set;
      most = std::popcount(set);
    }
    return times.usable & ~in_all;
  }

  Pair pair_;
  Tally tally_;
};

}  // namespace

const RuleEntry kCounterOrder = {
    {"counter-order", Level::kProven, "A command's counters are out of order.",
     "A command is queued, then submitted, then runs, then ends: QUEUED <= SUBMIT <= START <= END "
     "<= COMPLETE.",
     "One counter is less than an earlier one of the same command, by more than a step of the "
     "clock. No host times are needed. Equal counters pass. Right order proves little: some "
     "drivers rewrite counters to keep it.",
     "The counters are unsigned, so the difference comes out as about 1.8e19 ns and ruins every "
     "sum "
     "and mean that it enters.",
     "Subtract counters as signed numbers, and drop the commands that give a negative result."},
    Stage::kSequence,
    make_rule<CounterOrder>};

}  // namespace clwitness
