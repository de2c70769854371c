#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/rules/jump_rule.h"

namespace clwitness {
namespace {

class ClockStopsWhenIdle : public JumpRule {
 public:
  ClockStopsWhenIdle(const DeviceFacts& facts, std::size_t rank) : JumpRule(facts, rank, true) {}

  void describe(Finding& finding) const override {
    count_jumps(finding);
    finding.message =
        fmt::format("The device's clock stops while the device is idle: {} went missing over {}.",
                    duration_text(jumps_.total_size), counted(jumps_.count, "idle spell"));
  }
};

}  // namespace

extern const RuleEntry kClockStopsWhenIdle = rule_entry<ClockStopsWhenIdle>({
    .id = "clock-stops-when-idle",
    .level = Level::kProven,
    .summary = "The device's clock stops while the device is idle.",
    .specification =
        "The device's clock must keep time when the device's frequency or power state changes.",
    .proof = "While the device had no work, the driver counted less time than the host saw. Its "
             "clock never ran backwards, and kept the right rate while busy. The finding counts "
             "idle spells.",
    .consequence = "Single durations are right. Intervals between commands or markers are too "
                   "short, and the device seems busy all the time.",
    .remedy = "Keep using END - START of one command. Take the time between commands from the "
              "host's clock.",
    .example =
        "The program sleeps for 10 s between two kernels, and their counters are 0.1 ms apart.",
    .scope = RulePage::Scope::kClock,
});

}  // namespace clwitness
