#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kOutsideHostWindow;

namespace {

class OutsideHostWindow : public Rule {
 public:
  using Rule::Rule;

  void examine(Subject& subject) override {
    const CommandTimes& times = subject.times;
    if (times.usable == 0) return;
    // The counters are in order, so the first and the last are the ones that can stick out.
    if (!contradiction(times.pin()) && !contradiction(times.last()) &&
        !clock_.overrun(times.pin(), times.last())) {
      return;
    }

    const auto whole = contradiction(times.last());
    const bool lags = whole && whole->first.command == times.id;
    Tally& tally = !lags ? tally_ : subject.accused != 0 ? leftovers_ : lagging_;
    CounterMask wrong = 0;
    std::optional<Stamp> first_sound;
    for (const Counter counter : kAllCounters) {
      if (!subject.usable(counter)) continue;
      const Stamp stamp = times.stamp(counter);
      // A witness within one command is the easier to check.
      auto conflict = first_sound ? clock_.overrun(*first_sound, stamp) : std::nullopt;
      if (conflict && counter == kEnd && subject.usable(kStart) && !has(wrong, kStart)) {
        conflict = clock_.overrun(times.stamp(kStart), stamp).value_or(*conflict);
      }
      if (!conflict) conflict = contradiction(stamp);
      if (conflict) {
        wrong |= bit(counter);
        offer(*conflict, tally);
      } else if (!first_sound) {
        first_sound = stamp;
      }
    }
    subject.accuse(wrong, tally);
  }

  // After a long wait, the drift allowed since the last enqueue call would hide a late END. The
  // next enqueue call is much nearer.
  void remember(const Subject& subject) override {
    const CommandTimes& times = subject.times;
    if (times.usable == 0) return;
    if (latest_end_ && is_known(times.entered) && latest_end_->latest <= times.entered) {
      const auto conflict = clock_.overrun(times.pin(), *latest_end_);
      if (conflict && !case_.hindsight.course.jump_between(latest_end_->earliest, times.done)) {
        tally_.add(latest_end_->command, *latest_end_->label, latest_end_counters_);
        offer(*conflict, tally_);
      }
      latest_end_.reset();
    }
    const Stamp end = times.last();
    if (!is_known(end.latest) || end.counter < kEnd) return;
    if (!latest_end_ ||
        end.latest + clock_.span(end.value, latest_end_->value) < latest_end_->latest) {
      latest_end_ = end;
      latest_end_counters_ = bit(end.counter) | (times.values[kEnd] == end.value ? bit(kEnd) : 0);
    }
  }

  void conclude(Conclusions& conclusions) override {
    const std::string leftovers =
        fmt::format("On {} of them, {} lie before the enqueue call.", grouped(leftovers_.count),
                    leftovers_.counters_text());
    if (!conclusions.widen("counter-placeholder", leftovers_, leftovers))
      lagging_.merge(leftovers_);
    const bool lag_explained = conclusions.fold_into("counter-stale", lagging_) ||
                               conclusions.fold_into("clock-stops-when-idle", lagging_);
    if (!lag_explained) tally_.merge(lagging_);
    // With stale times all over, there is no sound clock to hold the rest against.
    const bool no_clock = case_.hindsight.course.jumps.size() > 1 || lagging_.count > 1;
    if (tally_.count == 0 || (no_clock && conclusions.fold_into("counter-stale", tally_))) return;
    const bool durations_hold = !has(tally_.counters(), kStart) && !has(tally_.counters(), kEnd);
    const char* window = tally_.counters() == bit(kQueued)
                             ? "the enqueue call"
                             : "the time from the enqueue call to the sign of completion";
    conclusions.add(kOutsideHostWindow.page, tally_,
                    fmt::format("On {}, the driver puts {} outside {}.", tally_.commands_text(),
                                tally_.counters_text(), window),
                    durations_hold
                        ? "END - START is not affected. Measure latencies from the host's time of "
                          "the enqueue call."
                        : "");
  }

 private:
  // With what the other commands show of the clock.
  std::optional<Conflict> contradiction(const Stamp& stamp) const {
    const auto& exposed = case_.hindsight.course.exposed_later;
    const auto later = exposed.empty() ? exposed.end() : exposed.find(stamp.command);
    if (later != exposed.end()) {
      if (auto conflict = clock_.conflict(stamp, later->second)) return conflict;
    }
    return case_.track.conflict(stamp, clock_);
  }

  void offer(const Conflict& conflict, Tally& tally) const {
    const bool one_command = conflict.first.command == conflict.second.command;
    tally.offer(one_command ? conflict.excess : conflict.excess / 4,
                [&] { return span_witness(conflict, clock_); });
  }

  // Of the commands in flight, the last reading that comes nearest to the end of its window.
  std::optional<Stamp> latest_end_;
  CounterMask latest_end_counters_ = 0;
  Tally lagging_;    // commands that, by their counters, were over before their enqueue call
  Tally leftovers_;  // those of them that an earlier rule has already accused
  Tally tally_;
};

}  // namespace

const RuleEntry kOutsideHostWindow = {
    {"outside-host-window", Level::kProven,
     "A counter lies outside the time in which the host saw it happen.",
     "QUEUED is taken during the enqueue call, and the other counters between that call and the "
     "moment when the command is complete.",
     "Two readings are further apart, or closer together, than their host windows allow under any "
     "clock within 1% of real time. When they belong to two commands, the one that the commands "
     "around it disagree with is named. Load only widens the windows, so it cannot cause this "
     "finding. A wrong value that stays inside its window, such as a duration that is too short, "
     "cannot be refuted.",
     "A transfer of 0.2 ms is reported as 80 ms, and people optimise the wrong thing.",
     "Use the host's bound for these commands: from the enqueue call to the return of the wait. "
     "clwitness report shows it in place of the driver's number."},
    Stage::kTiming,
    make_rule<OutsideHostWindow>};

}  // namespace clwitness
