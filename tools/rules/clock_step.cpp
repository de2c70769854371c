#include <fmt/core.h>

#include <cmath>

#include "tools/base/text.h"
#include "tools/rules/jump_rule.h"

namespace clwitness {
namespace {

constexpr std::int64_t kWrapOf32Bits = std::int64_t{1} << 32;

// How far a counter lies from where the command's first counter and its window put it.
JumpSize displacement(const CommandTimes& times, Counter counter, const ClockModel& clock) {
  const std::int64_t duration =
      clock.duration_fits(times) ? clock.span(times.values[kStart], times.values[kEnd]) : 0;
  const std::int64_t room = std::max<std::int64_t>(times.done - times.entered - duration, 0);
  const std::int64_t expected = room / 2 + (counter == kEnd ? duration : 0);
  return {clock.span(times.first().value, times.values[counter]) - expected,
          room / 2 + duration / 1000 + 2 * clock.tick()};
}

// The width at which a counter wrapped, if it is displaced by just that.
std::string wrap_of(const JumpSize& moved, const ClockModel& clock) {
  if (std::abs(moved.estimate) < kWrapOf32Bits / 4) return "";
  // A 32-bit counter falls one more period behind every four seconds.
  const auto is_whole = [&](std::int64_t period) {
    const std::int64_t rest = std::abs(moved.estimate) % period;
    return std::min(rest, period - rest) <= moved.error && moved.error < period / 1024 &&
           clock.scale() == 1;
  };
  const std::int64_t tick = std::clamp<std::int64_t>(clock.resolution(), 1, INT32_MAX);
  if (tick > 1 && is_whole(kWrapOf32Bits * tick)) return "2^32 ticks";
  if (is_whole(kWrapOf32Bits)) return "2^32";
  return wrap_name(moved, clock);
}

class ClockStep : public JumpRule {
 public:
  ClockStep(const DeviceFacts& facts, std::size_t rank) : JumpRule(facts, rank, false) {}

  void examine(CheckedCommand& checked) override {
    if (checked.times.usable == 0) return;
    if (checked.clock.index != 0) add_other_domain(checked);
    const CommandTimes& times = checked.times;
    const bool own_clock_jumped = checked.clock.jumped(times.entered, times.done);
    if (!own_clock_jumped && blame_wrap(checked)) return;
    if (facts_.clocks.far_split != 0) blame_split(checked);
    JumpRule::examine(checked);
  }

  void describe(Finding& finding) const override {
    std::vector<std::string> sentences;
    if (!wrap_.empty()) {
      sentences.push_back(
          fmt::format("START and END wrap at {}, while QUEUED and SUBMIT go on.", wrap_));
    }
    if (split_) {
      const CounterMask split = facts_.clocks.far_split;
      sentences.push_back(fmt::format("The driver takes {} from another clock than {}.",
                                      counters_text(split & ~bit(kComplete)),
                                      has(split, kStart) ? "QUEUED and SUBMIT" : "START and END"));
    }
    if (other_domains_) {
      sentences.emplace_back(
          "The driver stamps some command types from another clock than the rest.");
    }
    if (sentences.empty()) {
      count_jumps(finding);
    } else {
      sentences.push_back(fmt::format("This shows on {}.", commands_text(finding)));
    }
    if (jumps_.count > 0) sentences.push_back(jumps_text());
    for (const std::string& sentence : sentences) {
      finding.message += (finding.message.empty() ? "" : " ") + sentence;
    }
    if (!finding.affects_durations) {
      finding.remedy =
          "Keep using END - START: it is not affected. Take all other intervals from the host's "
          "clock.";
      // The interfaces beneath SYCL, unlike OpenCL, may declare stamps of fewer than 64 bits.
      const bool only_wraps =
          !split_ && !other_domains_ && (jumps_.count == 0 || !wrap_of_jumps().empty());
      if (only_wraps && facts_.device.api == Api::kSycl) finding.level = Level::kAdvice;
    }
  }

 private:
  // Each such clock is sound by itself, so later rules still check it.
  void add_other_domain(const CheckedCommand& checked) {
    const CommandTimes& times = checked.times;
    const Conflict& apart = checked.clock.domain.apart;
    evidence.add(times.id, *times.kind, {.counters = times.usable, .effect = Effect::kOtherClock})
        .offer(0, [&] { return terms_of(apart, facts_.nominal_clock()); });
    other_domains_ = true;
  }

  bool blame_wrap(CheckedCommand& checked) {
    const CommandTimes& times = checked.times;
    const ClockModel& clock = checked.clock.model;
    if (!times.has_duration() || (times.usable & kHostCounters) == 0) return false;
    const DeviceTime first = times.values[first_of(times.usable)];
    const std::int64_t reach = clock.span(first, times.values[kEnd]);
    if (reach >= 0 && reach < kWrapOf32Bits / 4) return false;

    const auto conflict = clock.conflict(times.first(), times.stamp(kEnd));
    if (!conflict || !times.stamp(kEnd).bounded()) return false;
    const std::string wrap = wrap_of(displacement(times, kEnd, clock), clock);
    const bool whole = clock.duration_fits(times);
    // A wrap between START and END leaves START where it was, or where earlier wraps put it.
    const bool torn = !clock.conflict(times.first(), times.stamp(kStart)) ||
                      !wrap_of(displacement(times, kStart, clock), clock).empty();
    if (wrap.empty() || !(whole || torn)) return false;
    if (wrap_.empty()) wrap_ = wrap;
    const CounterMask counters = times.usable & kExecutionCounters;
    blame(checked, {.counters = counters, .effect = whole ? Effect::kShifted : Effect::kWrong})
        .offer(0, [&] { return terms_of(*conflict, clock); });
    return true;
  }

  void blame_split(CheckedCommand& checked) {
    const ClockModel& clock = checked.clock.model;
    const CounterMask split = facts_.clocks.far_split & checked.times.usable;
    const auto conflict = conflict_across(checked.times, split, clock);
    if (!conflict || (has(split, kStart) && !clock.duration_fits(checked.times))) return;
    blame_misplaced(checked, {.counters = split}, true, conflict->excess).offer(0, [&] {
      return terms_of(*conflict, clock);
    });
    split_ = true;
  }

  std::string wrap_of_jumps() const {
    const JumpSize size = jump_size(jumps_.largest, jumped_clock_);
    return size.estimate < 0 ? wrap_name(size, jumped_clock_) : "";
  }

  std::string jumps_text() const {
    const JumpSize size = jump_size(jumps_.largest, jumped_clock_);
    const std::string amount = duration_text(std::abs(static_cast<double>(size.estimate)));
    const std::string wrap = wrap_of_jumps();
    const std::string times = jumps_.count == 1 ? "once" : counted(jumps_.count, "time");
    if (!wrap.empty()) {
      return fmt::format("The device's clock wraps at {}: it fell back by {}, {}.", wrap, amount,
                         times);
    }
    return fmt::format("The device's clock jumps against the host's, {}: {}{} by {}.", times,
                       jumps_.count == 1 ? "" : "at most ", size.estimate > 0 ? "forward" : "back",
                       amount);
  }

  std::string wrap_;
  bool split_ = false;
  bool other_domains_ = false;
};

}  // namespace

extern const RuleEntry kClockStep = rule_entry<ClockStep>({
    .id = "clock-step",
    .level = Level::kProven,
    .summary = "The device's clock jumps or wraps, or the counters come from two clocks.",
    .specification = "Each counter is a 64-bit reading of the device's clock.",
    .proof = "A jump: the offset between the device's clock and the host's changed, and stayed "
             "changed. A wrap: the whole clock, or START and END alone, moved by a power of two. "
             "Two clocks: some counters, or some command types, agree with each other but not with "
             "the rest. A step, slew or suspend of the system's clocks excuses a jump at that "
             "time. The finding counts jumps, or else commands.",
    .consequence = "Timelines tear. An interval across the jump, or from one clock to the other, "
                   "is absurd, often near 1.8e19 ns.",
    .remedy = "Use only END - START of single commands, and drop those that are negative or longer "
              "than the host waited. Take the time between commands from the host's clock.",
    .inference = "A device has one clock, so all its counters can be compared.",
    .example = "On a machine that was suspended for 10 minutes, every kernel starts 10 minutes "
               "after its SUBMIT.",
    .scope = RulePage::Scope::kClock,
});

}  // namespace clwitness
