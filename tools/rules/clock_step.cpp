#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/rules/jump_rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kClockStep;

namespace {

class ClockStep : public JumpRule {
 public:
  explicit ClockStep(DeviceCase& device_case) : JumpRule(device_case, false) {}

  void examine(Subject& subject) override {
    const auto& split = case_.hindsight.split;
    const CounterMask elsewhere = split ? subject.times.usable & split->early_counters : 0;
    if (elsewhere != 0) subject.accuse(elsewhere, split_);
    JumpRule::examine(subject);
  }

  void conclude(Conclusions& conclusions) override {
    const JumpSummary steps =
        fold_into_stale(conclusions) ? JumpSummary{} : case_.hindsight.course.steps;
    if (split_.count > 0) {
      split_.witness = span_witness(case_.hindsight.split->witness, clock_);
      std::string message =
          fmt::format("The driver takes {} from another clock than START and END, on {}.",
                      split_.counters_text(), split_.commands_text());
      if (steps.count > 0) {
        message += " " + steps_text(steps);
        split_.merge(jumps_tally(steps));
      }
      conclusions.add(kClockStep.page, split_, message,
                      fmt::format("END - START is not affected. Never subtract {} from them.",
                                  split_.counters_text()));
    } else if (steps.count > 0) {
      conclusions.add(kClockStep.page, jumps_tally(steps), steps_text(steps)).counters = {
          kAllCounters.begin(), kAllCounters.end()};
    }
    if (steps.count > 0) conclusions.note("Counters on either side of a jump cannot be compared.");
  }

 private:
  std::string steps_text(const JumpSummary& steps) const {
    const std::int64_t size = jump_size(steps.largest, clock_).estimate;
    const std::string wrap = wrap_name(steps.largest, clock_, case_.resolution());
    const std::string times = steps.count == 1 ? "once" : counted(steps.count, "time");
    if (!wrap.empty()) {
      return fmt::format("The device's clock wraps at {}: it fell back by {}, {}.", wrap,
                         duration_text(static_cast<double>(-size)), times);
    }
    return fmt::format("The device's clock jumps against the host's, {}: {}{} by {}.", times,
                       steps.count == 1 ? "" : "at most ", size > 0 ? "forward" : "back",
                       duration_text(std::abs(static_cast<double>(size))));
  }

  Tally split_;
};

}  // namespace

const RuleEntry kClockStep = {
    {"clock-step", Level::kProven,
     "The device's clock jumps or wraps, or the counters are on two clocks.",
     "All counters of a device are 64-bit readings of one clock.",
     "The offset between the device's clock and the host's changed at one moment and stayed "
     "changed; a fall by a power of two is named as a wrap. Or nearly every command has a gap "
     "between its early counters and its START that is longer than its whole host window. A step, "
     "slew or suspend of the system's clocks at that time excuses the jump. The count is of jumps, "
     "or for two clocks, of commands.",
     "Timelines tear, and a command or interval that spans the jump gets an absurd duration, often "
     "near 1.8e19 ns.",
     "Use END - START of single commands only, and discard those that are longer than the host "
     "waited. Take the time between commands from the host's clock."},
    Stage::kSequence,
    make_rule<ClockStep>};

}  // namespace clwitness
