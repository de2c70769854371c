#include <fmt/core.h>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

// The conflict of a reading with what the other commands show of its clock.
std::optional<Conflict> conflict_with_others(const Stamp& stamp, const RunningClock& clock) {
  const auto& exposed = clock.domain.history.exposed_later;
  const auto later = exposed.empty() ? exposed.end() : exposed.find(stamp.command);
  if (later != exposed.end()) {
    if (auto conflict = clock.model.conflict(stamp, later->second)) return conflict;
  }
  return clock.track.conflict(stamp, clock.model);
}

// A witness within one command is the easier to check.
std::int64_t strength_of(const Conflict& conflict) {
  return conflict.first.command == conflict.second.command ? conflict.excess : conflict.excess / 4;
}

class OutsideHostWindow : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    const CommandTimes& times = checked.times;
    const ClockModel& clock = checked.clock.model;
    if (times.usable == 0) return;
    // The counters are in order, so the first and the last are the ones that can stick out.
    if (!conflict_with_others(times.first(), checked.clock) &&
        !conflict_with_others(times.last(), checked.clock) &&
        !clock.overrun(times.first(), times.last())) {
      return;
    }

    CounterMask wrong = 0;
    Conflict strongest;
    std::optional<Stamp> first_sound;
    for (const Counter counter : kAllCounters) {
      if (!checked.usable(counter)) continue;
      const Stamp stamp = times.stamp(counter);
      auto conflict = first_sound ? clock.overrun(*first_sound, stamp) : std::nullopt;
      if (counter == kEnd && checked.usable(kStart)) {
        if (auto too_long = clock.overrun(times.stamp(kStart), stamp)) conflict = too_long;
      }
      if (!conflict) conflict = conflict_with_others(stamp, checked.clock);
      if (conflict) {
        if (wrong == 0 || strength_of(*conflict) / 2 > strength_of(strongest))
          strongest = *conflict;
        wrong |= bit(counter);
      } else if (!first_sound) {
        first_sound = stamp;
      }
    }
    const bool both = (wrong & kDurationCounters) == kDurationCounters;
    const bool shifted = clock.duration_fits(times) && (both || times.stamp(kEnd).bounded());
    blame_misplaced(checked, {.counters = wrong}, shifted, strongest.excess)
        .offer(strength_of(strongest), [&] { return terms_of(strongest, clock); });
  }

  // After a long wait, the drift allowed since the last enqueue call would hide a late END. The
  // next enqueue call is much nearer.
  void remember(const CheckedCommand& checked) override {
    const CommandTimes& times = checked.times;
    if (times.usable == 0 || !facts_.commands_comparable()) return;
    const ClockModel& clock = checked.clock.model;
    Latest& latest = latest_[checked.clock.index];
    if (latest && is_known(times.entered) && latest->done <= times.entered) {
      const auto conflict = clock.overrun(times.first(), latest->last());
      if (conflict && !checked.clock.jumped(latest->entered, times.done)) {
        blame_late_end(*latest, *conflict, clock);
      }
      latest.reset();
    }
    if (!is_known(times.done) || last_of(times.usable) < kEnd) return;
    if (!latest ||
        times.done + clock.span(times.last().value, latest->last().value) < latest->done) {
      latest = times;
    }
  }

  // A late QUEUED is a fact even if no one command turned out late enough to be blamed.
  void finish(const RunEnd& /*end*/) override {
    for (const ClockDomain& domain : facts_.clocks.domains) {
      const std::optional<Conflict>& conflict = domain.history.late_queued;
      if (!conflict || !evidence.empty()) continue;
      const Stamp& late = conflict->second;
      evidence.add(late.command, *late.kind, {.counters = bit(late.counter)}).offer(0, [&] {
        return terms_of(*conflict, facts_.clock_of(domain));
      });
    }
  }

  void describe(Finding& finding) const override {
    const bool only_queued = finding.counters == std::vector{kQueued};
    finding.message = fmt::format(
        "On {}, the driver puts {} outside {}.", commands_text(finding), counters_text(finding),
        only_queued ? "the enqueue call"
                    : "the time from the enqueue call until the host saw the command complete");
    narrow_remedy(finding);
  }

 private:
  using Latest = std::optional<CommandTimes>;

  void blame_late_end(const CommandTimes& times, const Conflict& conflict,
                      const ClockModel& clock) {
    const Stamp& last = conflict.second;
    const bool end_too = has(times.usable, kEnd) && times.values[kEnd] == last.value;
    Evidence::Symptom symptom{.counters = bit(last.counter)};
    if (end_too) symptom.counters |= bit(kEnd);
    symptom.assumed = end_too && clock.duration_fits(times);
    symptom.effect = symptom.assumed ? Effect::kShifted : Effect::kWrong;
    evidence.add(times.id, *times.kind, symptom).offer(strength_of(conflict), [&] {
      return terms_of(conflict, clock);
    });
  }

  // By clock domain: of the commands in flight, the one that ends nearest to the end of its window.
  std::vector<Latest> latest_{facts_.clocks.domains.size()};
};

}  // namespace

extern const RuleEntry kOutsideHostWindow = rule_entry<OutsideHostWindow>({
    .id = "outside-host-window",
    .level = Level::kProven,
    .summary = "A counter lies outside the time in which the host saw it happen.",
    .specification = "QUEUED is the time when the host enqueues the command. The other counters "
                     "are the times when it is submitted, starts, ends and completes.",
    .proof = "Two readings are further apart, or closer together, than the host's times allow for "
             "any clock within 1% of real time. If they belong to two commands, the one that "
             "disagrees with its neighbours is blamed. If moving START and END together puts them "
             "right, END - START is kept. Load on the machine cannot cause this finding. A "
             "duration that is too short stays inside its window, so this rule cannot find it.",
    .consequence = "A fast command looks slow, and people optimise the wrong thing.",
    .remedy = "Time these commands on the host, from the enqueue call to the return of the wait. "
              "clwitness report shows that upper bound instead of the driver's number.",
    .inference =
        "QUEUED lies inside the enqueue call, and the other counters between that call and "
        "the moment when the host sees the command complete. The bound of 1% on drift is "
        "our own.",
    .example = "A write reports 80 ms, but the host waited only 0.2 ms for it.",
});

}  // namespace clwitness
