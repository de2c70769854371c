#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/rules/rule.h"

namespace clwitness {
namespace {

// The tick is a fact (tools/clock/tick_history.h).
class ResolutionUntrue : public Rule {
 public:
  using Rule::Rule;

  void remember(const CheckedCommand& checked) override {
    commands_ += checked.times.usable != 0 ? 1 : 0;
  }

  void finish(const RunEnd& end) override {
    // The host's own clock often moves in ticks of this size.
    constexpr std::int64_t kNegligibleTick = 32;
    const TickHistory::Observed& observed = facts_.ticks.observed();
    const std::int64_t first = end.clock.span(0, observed.first);
    const std::int64_t last = end.clock.span(0, observed.last);
    // A tick of one count is a matter of the unit, and one within the rounding is the table's.
    if (!facts_.device.resolution || last <= kNegligibleTick || observed.last == 1 ||
        std::cmp_less_equal(last, facts_.process.table.rounding)) {
      return;
    }
    const std::int64_t advertised = end.clock.resolution();
    if (first > 0 && last >= 2 * first && last / 2 >= advertised) grown_from_ = first;
    if (!grown_from_ && (last - 1) / 10 < advertised) return;
    Evidence::Group& group = evidence.groups[{}];
    group.count = commands_;
    group.offer(0, [&] { return CoarseTick{last, *facts_.device.resolution}; });
  }

  bool needs_facts() const override { return false; }

  void describe(Finding& finding) const override {
    const auto& tick = std::get<CoarseTick>(*finding.witness.contradiction);
    finding.message = fmt::format(
        "The device advertises a timer resolution of {} ns, but its counters move in ticks of "
        "{}{}.",
        tick.advertised_ns, duration_text(tick.observed_ns),
        grown_from_ ? fmt::format(", up from {} at the start", duration_text(*grown_from_)) : "");
  }

 private:
  std::uint64_t commands_ = 0;
  std::optional<std::int64_t> grown_from_;
};

}  // namespace

extern const RuleEntry kResolutionUntrue = rule_entry<ResolutionUntrue>({
    .id = "resolution-untrue",
    .level = Level::kAdvice,
    .summary = "The clock is much coarser than it advertises.",
    .specification = "CL_DEVICE_PROFILING_TIMER_RESOLUTION is the number of nanoseconds that pass "
                     "before the timer is incremented.",
    .proof =
        "The counters move in ticks over ten times as long as advertised. Or the tick grows as "
        "the process runs, as it does when times pass through a float. The other rules allow "
        "for the observed tick.",
    .consequence = "A short command reads as 0 or as one whole tick, so single samples mislead.",
    .remedy = "Time work that lasts a hundred ticks or more, or average over many launches.",
    .example = "The resolution is given as 1 ns, and every counter is a whole millisecond.",
    .scope = RulePage::Scope::kClock,
});

}  // namespace clwitness
