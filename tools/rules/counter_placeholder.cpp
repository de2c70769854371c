#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/rules/rule.h"

namespace clwitness {
namespace {

// A smaller contradiction may go away once the clock's tick and unit are known.
constexpr std::int64_t kDecisive = 1'000'000'000;
// A command may wait for hours, but hardly for a day.
constexpr std::int64_t kImplausibleWait = 86'400 * kDecisive;

class CounterPlaceholder : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    if (checked.fixed == 0) return;
    const CommandTimes& times = checked.times;
    // No step or suspend makes a clock read exactly 0.
    const ClockModel clock = checked.clock.model.undisturbed();
    Refutation best;
    for (const Counter counter : kAllCounters) {
      if (!has(checked.fixed, counter)) continue;
      const Refutation found = refute(checked, times.stamp(counter), clock);
      if (found.strength > best.strength) best = found;
    }
    needs_facts_ |= best.strength < kDecisive;
    if (best.strength < 0) return note_unrefuted(checked);

    if (values_.empty()) values_ = values_text(times, checked.fixed);
    blame(checked, {.counters = checked.fixed}).offer(best.strength, [&]() -> Contradiction {
      if (best.order) return wrong_order(best.pair.first, best.pair.second, *best.order, clock);
      return terms_of<FixedValue>(best.pair, clock);
    });
  }

  void finish(const RunEnd& end) override {
    if (unrefuted_ > 0) {
      end.notes.push_back(fmt::format(
          "The driver gives {} for {} on {}. That looks like a placeholder, so it was not used. "
          "Only host times could prove it.",
          unrefuted_values_, counters_text(unrefuted_counters_), counted(unrefuted_, "command")));
    }
    if (const auto& run = facts_.unchanging_end; run && evidence.empty()) {
      end.notes.push_back(fmt::format(
          "END is {} on all {}. That looks like a placeholder, but only host times could tell it "
          "from one batch that shares its counters.",
          run->value, counted(run->length, short_type_name(run->first.kind->type) + " command")));
    }
  }

  bool needs_facts() const override { return needs_facts_; }

  void describe(Finding& finding) const override {
    finding.message =
        fmt::format("The driver gives a placeholder ({}) instead of a time for {} on {}.", values_,
                    counters_text(finding), commands_text(finding));
    narrow_remedy(finding);
    if (values_.find(',') != std::string::npos) {
      finding.witness.argument += fmt::format(" One command's counters read {}.", values_);
    }
  }

 private:
  // Two readings, one of them fixed: a conflict, or the earlier and the later of a wrong order.
  struct Refutation {
    Conflict pair;
    std::int64_t strength = -1;  // 0 when the two are merely implausible
    std::optional<WrongOrder::Reason> order;
  };

  Refutation refute(const CheckedCommand& checked, const Stamp& fixed,
                    const ClockModel& clock) const {
    const auto constant = facts_.constants.find({fixed.counter, fixed.value});
    if (constant != facts_.constants.end()) return {constant->second, kDecisive};

    std::optional<Stamp> own;
    if (checked.times.usable != 0) own = checked.times.first();
    Refutation implausible;
    for (const std::optional<Stamp>& other : {own, checked.clock.latest}) {
      if (!other) continue;
      if (const auto conflict = clock.conflict(*other, fixed)) return {*conflict, conflict->excess};
      const bool unseen = !fixed.bounded() || !other->bounded();
      if (unseen && std::abs(clock.span(fixed.value, other->value)) > kImplausibleWait) {
        implausible = {{*other, fixed}, 0};
      }
    }

    const auto out_of_order = [&](const Stamp& earlier, const Stamp& later,
                                  WrongOrder::Reason reason) {
      return Refutation{{earlier, later}, clock.span(later.value, earlier.value), reason};
    };
    if (own) {
      const auto& [earlier, later] =
          own->counter < fixed.counter ? std::pair(*own, fixed) : std::pair(fixed, *own);
      if (clock.precedes(later, earlier)) {
        return out_of_order(earlier, later, WrongOrder::Reason::kStates);
      }
    }
    const Prerequisite* awaited = checked.prerequisite;
    if (awaited != nullptr && fixed.counter == kEnd && clock.precedes(fixed, awaited->end)) {
      return out_of_order(awaited->end, fixed, awaited->reason);
    }
    return implausible;
  }

  // With host times, a blank that fits them is a clock that really started there.
  void note_unrefuted(const CheckedCommand& checked) {
    if (checked.times.stamp(kEnd).bounded()) return;
    if (unrefuted_++ == 0) unrefuted_values_ = values_text(checked.times, checked.fixed);
    unrefuted_counters_ |= checked.fixed;
  }

  static std::string values_text(const CommandTimes& times, CounterMask counters) {
    std::string text;
    bool all_equal = true;
    const DeviceTime first = times.values[first_of(counters)];
    for (const Counter counter : kAllCounters) {
      if (!has(counters, counter)) continue;
      all_equal &= times.values[counter] == first;
      text += fmt::format("{}{}", text.empty() ? "" : ", ", times.values[counter]);
    }
    if (!all_equal) return text;
    return first == ~DeviceTime{0} ? "all ones" : std::to_string(first);
  }

  std::string values_;
  bool needs_facts_ = false;
  std::uint64_t unrefuted_ = 0;
  CounterMask unrefuted_counters_ = 0;
  std::string unrefuted_values_;
};

}  // namespace

extern const RuleEntry kCounterPlaceholder = rule_entry<CounterPlaceholder>({
    .id = "counter-placeholder",
    .level = Level::kProven,
    .summary = "A counter is 0, all ones or a constant, not a time.",
    .specification = "Each counter is the value of the device's clock, in nanoseconds, when the "
                     "command was queued, submitted, started, ended or completed.",
    .proof = "A counter had the same value on commands that the host saw far apart. Or it was 0 or "
             "all ones while the device's clock stood elsewhere. These pass: a clock that starts "
             "at 0, a coarse clock, and a batch of commands that share their counters. Without "
             "host times, a 0 that implies a wait of over a day is suspect, and any other gets a "
             "note.",
    .consequence = "The query succeeds, and the constants may even be in order. So profilers print "
                   "kernels of 1 ns, or waits of many years, as fact.",
    .remedy = "Do not use these counters. Time these commands on the host, from the enqueue call "
              "to the return of the wait. clwitness report shows that upper bound.",
    .example = "Every command reports 0, 1, 2 and 3 for QUEUED, SUBMIT, START and END.",
});

}  // namespace clwitness
