#include <fmt/core.h>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

class DurationTooShort : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    const Command& command = checked.command;
    if (!is_known(command.running_from) || !checked.duration_holds()) return;
    const ClockModel& clock = checked.clock.model;
    Stamp start = checked.times.stamp(kStart);
    Stamp end = checked.times.stamp(kEnd);
    start.latest = command.running_from;
    end.earliest = command.running_until;
    const auto conflict = clock.overrun(end, start);
    if (!conflict) return;
    blame(checked, {.counters = kDurationCounters}).offer(conflict->excess, [&] {
      return DurationBelowBound{witness_stamp(start), witness_stamp(end),
                                clock.tolerance(start, end)};
    });
  }

  void describe(Finding& finding) const override {
    finding.message = fmt::format(
        "On {}, END - START is shorter than the time for which the host saw the kernel run.",
        commands_text(finding));
  }
};

}  // namespace

extern const RuleEntry kDurationTooShort = rule_entry<DurationTooShort>({
    .id = "duration-too-short",
    .level = Level::kProven,
    .summary = "A kernel reports less time than the host saw it run.",
    .specification = "START and END are the times when a kernel starts and finishes executing.",
    .proof = "A calibration or a probe runs a kernel that exchanges messages with the host, which "
             "shows the kernel running at two moments. END - START was over 1% shorter than the "
             "time between them. Load on the machine cannot cause this finding.",
    .consequence =
        "Kernels look faster than they are, and nothing in the program's own trace shows it.",
    .remedy = "Do not trust this driver's kernel durations. Time each kernel alone on the host, or "
              "use clwitness run --serialize.",
    .inference =
        "A kernel that answers the host is executing. The bound of 1% on drift is our own.",
    .example = "A kernel answers the host twice, 20 ms apart, and reports 2 ms.",
});

}  // namespace clwitness
