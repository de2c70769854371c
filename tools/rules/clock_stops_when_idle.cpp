#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/rules/jump_rule.h"

namespace clwitness {

extern const RuleEntry kClockStopsWhenIdle;

namespace {

class ClockStopsWhenIdle : public JumpRule {
 public:
  explicit ClockStopsWhenIdle(DeviceCase& device_case) : JumpRule(device_case, true) {}

  void conclude(Conclusions& conclusions) override {
    const JumpSummary& losses = case_.hindsight.course.idle_losses;
    if (losses.count == 0 || fold_into_stale(conclusions)) return;
    const std::string message = fmt::format(
        "The device's clock stops while the device is idle: {} went missing over {}.",
        duration_text(static_cast<double>(losses.total_size)), counted(losses.count, "idle spell"));
    conclusions.add(kClockStopsWhenIdle.page, jumps_tally(losses), message).counters = {
        kAllCounters.begin(), kAllCounters.end()};
    conclusions.note("Counters on either side of an idle spell cannot be compared.");
  }
};

}  // namespace

const RuleEntry kClockStopsWhenIdle = {
    {"clock-stops-when-idle", Level::kProven, "Idle spells go missing from the device's clock.",
     "The device's clock must keep time when the device's frequency or power state changes.",
     "Across a spell without work, the driver counted less time than the host saw, without its "
     "clock ever running backwards, and kept the right rate while busy. The count is of spells.",
     "Single durations are right, but intervals between commands or markers are too short, and the "
     "device seems busy all the time.",
     "END - START of one command holds. Take the time between commands from the host's clock."},
    Stage::kSequence,
    make_rule<ClockStopsWhenIdle>};

}  // namespace clwitness
