#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/rules/rule.h"

namespace clwitness {

extern const RuleEntry kResolutionUntrue;

namespace {

// The step is measured in tools/clock/step_gauge.cpp.
class ResolutionUntrue : public Rule {
 public:
  using Rule::Rule;

  void remember(const Subject& subject) override {
    tally_.count += subject.times.usable != 0 ? 1 : 0;
  }

  void conclude(Conclusions& conclusions) override {
    // The host's own clock often moves in steps of this size.
    constexpr std::int64_t kNegligibleStep = 32;
    const std::int64_t first = clock_.span(0, case_.gauge.observed().first);
    const std::int64_t last = clock_.span(0, case_.gauge.observed().last);
    const std::uint64_t advertised = std::max<std::uint64_t>(case_.resolution(), 1);
    // A step of one count is the unit's, which is clock-rate's concern.
    if (!case_.device.resolution || last <= kNegligibleStep || case_.gauge.observed().last == 1)
      return;

    const bool grows =
        first > 0 && last >= 2 * first && static_cast<std::uint64_t>(last) / 2 >= advertised;
    if (!grows && static_cast<std::uint64_t>(last - 1) / 10 < advertised) return;
    const auto text = [](std::int64_t step) { return duration_text(static_cast<double>(step)); };
    tally_.witness.argument =
        fmt::format("The gaps between the latest readings are all multiples of {}.", text(last));
    conclusions.add(
        kResolutionUntrue.page, tally_,
        fmt::format("The device advertises a timer resolution of {} ns, but its counters move in "
                    "steps of {}{}.",
                    case_.resolution(), text(last),
                    grows ? fmt::format(", grown from {} at the start", text(first)) : ""));
  }

 private:
  Tally tally_;
};

}  // namespace

const RuleEntry kResolutionUntrue = {
    {"resolution-untrue", Level::kAdvice, "The clock is much coarser than it advertises.",
     "CL_DEVICE_PROFILING_TIMER_RESOLUTION is the number of nanoseconds that pass before the timer "
     "is incremented.",
     "The readings lie on a grid over ten times as coarse as advertised, or on one that grows as "
     "the process ages, as it does when times pass through a float. The other rules allow for the "
     "observed step.",
     "Short commands read as 0 or as one whole step, and single samples mislead.",
     "Time work that lasts a hundred steps or more, or average over many launches."},
    Stage::kTiming,
    make_rule<ResolutionUntrue>};

}  // namespace clwitness
