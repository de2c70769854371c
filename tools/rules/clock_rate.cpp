#include <fmt/core.h>

#include <cmath>

#include "tools/rules/rule.h"

namespace clwitness {
namespace {

// The rate is a fact (tools/clock/rate.h), and all rules work with corrected readings.
class ClockRate : public Rule {
 public:
  using Rule::Rule;

  void examine(CheckedCommand& checked) override {
    const std::optional<WrongRate>& rate = checked.clock.domain.rate;
    const CommandTimes& times = checked.times;
    if (!rate || times.usable == 0) return;
    if (rate_ == nullptr || rate->drift_ppm > rate_->drift_ppm) rate_ = &*rate;
    const CounterMask counters = times.usable & ~(checked.split & kHostCounters);
    evidence.add(times.id, *times.kind, {.counters = counters, .effect = Effect::kScaled})
        .offer(0, [&] {
          return terms_of(rate->witness, facts_.nominal_clock().drifting(rate->drift_ppm));
        });
  }

  void describe(Finding& finding) const override {
    const WrongRate& rate = *rate_;
    const std::string factor =
        rate.factor_name.empty() ? fmt::format("{:.5g}", rate.factor) : rate.factor_name;
    const std::string what =
        std::abs(rate.factor - 1) < 0.2
            ? fmt::format("runs {:.2f}% {}", std::abs(1 / rate.factor - 1) * 100,
                          rate.factor > 1 ? "slow" : "fast")
            : "does not count nanoseconds";
    const bool is_tick = rate.factor == static_cast<double>(facts_.device.resolution.value_or(0));
    finding.message =
        fmt::format("The device's clock {}: one count lasts {} ns{}. This affects {}.", what,
                    factor, is_tick ? ", the advertised resolution" : "", commands_text(finding));
    finding.remedy = fmt::format("Multiply every difference of two counters by {}.", factor);
    finding.factor = rate.factor;
    finding.factor_name = rate.factor_name;
  }

 private:
  const WrongRate* rate_ = nullptr;
};

}  // namespace

extern const RuleEntry kClockRate = rule_entry<ClockRate>({
    .id = "clock-rate",
    .level = Level::kProven,
    .summary = "The device's clock does not count nanoseconds.",
    .specification = "The counters are in nanoseconds. They must stay right when the device's "
                     "frequency or power state changes.",
    .proof = "Between two readings the driver counted over 1% more or less time than the host saw, "
             "and one other steady rate fits the whole run. From 0.2% to 1% the finding is "
             "suspect. The rate comes from the spacing of commands, never from the ratio of wall "
             "time to busy time. Known factors are named: 125/3, 1000, the timer's resolution.",
    .consequence = "Every duration is wrong by the same factor, so results look plausible and even "
                   "rank correctly.",
    .remedy = "Multiply every difference of two counters by the factor in the finding. clwitness "
              "report does so, and labels the result.",
    .inference =
        "The specification sets no bound on drift. 1% is our own, far above any crystal's.",
    .example =
        "On Apple silicon a kernel of 42 ms reports 1 ms: the driver counts ticks of 24 MHz.",
    .scope = RulePage::Scope::kClock,
});

}  // namespace clwitness
