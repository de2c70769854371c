#include <fmt/core.h>

#include <cmath>

#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kClockRate;

namespace {

// The rate is found in tools/clock/rate.cpp; later rules work with corrected readings.
class ClockRate : public Rule {
 public:
  using Rule::Rule;

  void examine(Subject& subject) override {
    if (!case_.hindsight.rate || subject.times.usable == 0) return;
    const auto& split = case_.hindsight.split;
    const CounterMask counters = subject.times.usable & ~(split ? split->early_counters : 0);
    tally_.add(subject.times.id, *subject.times.label, counters);
    subject.accused |= counters;
  }

  void conclude(Conclusions& conclusions) override {
    if (tally_.count == 0) return;
    const WrongRate& rate = *case_.hindsight.rate;
    const std::string factor =
        rate.factor_name.empty() ? fmt::format("{:.5g}", rate.factor) : rate.factor_name;
    const std::string diagnosis =
        std::abs(rate.factor - 1) < 0.2
            ? fmt::format("runs {:.2f}% {}", std::abs(1 / rate.factor - 1) * 100,
                          rate.factor > 1 ? "slow" : "fast")
            : "does not count nanoseconds";
    const bool is_tick = rate.factor == static_cast<double>(case_.resolution());
    tally_.witness = span_witness(rate.witness, case_.nominal_clock);
    Finding& finding = conclusions.add(
        kClockRate.page, tally_,
        fmt::format("The device's clock {}: one count lasts {} ns{}. This affects all {}.",
                    diagnosis, factor, is_tick ? ", the advertised resolution" : "",
                    tally_.commands_text()),
        fmt::format("Multiply every difference of two counters by {}.", factor),
        rate.proven ? Level::kProven : Level::kSuspect);
    finding.factor = rate.factor;
    finding.factor_name = rate.factor_name;
  }

 private:
  Tally tally_;
};

}  // namespace

const RuleEntry kClockRate = {
    {"clock-rate", Level::kProven, "The device's clock does not run in nanoseconds.",
     "The counters are in nanoseconds, and must stay right when the device's frequency or power "
     "state changes.",
     "Between two readings the driver counted over 1% more or less than the host can have seen, "
     "and one other steady rate fits the whole run. From 0.2% to 1% the finding is a suspicion. "
     "The rate comes from the spacing of commands, never from the ratio of wall time to busy time. "
     "Known factors are named: 125/3, 1000, the timer's resolution.",
     "Every duration is wrong by the same factor, so results look plausible and even rank "
     "correctly. On Apple silicon, kernels seem about 42 times faster than they are.",
     "Multiply every difference of two counters by the factor in the finding. clwitness report "
     "does so, and labels the result; the program's own queries are never altered."},
    Stage::kSequence,
    make_rule<ClockRate>};

}  // namespace clwitness
