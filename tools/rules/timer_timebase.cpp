#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/rules/rule.h"
#include "tools/rules/witness.h"

namespace clwitness {

extern const RuleEntry kTimerTimebase;

namespace {

class TimerTimebase : public Rule {
 public:
  using Rule::Rule;

  void conclude(Conclusions& conclusions) override {
    const std::size_t readings = case_.timer_readings.size();
    Tally tally;
    std::erase_if(case_.timer_readings, [&](const Stamp& reading) {
      const auto conflict = conflict_with_neighbours(reading);
      if (!conflict) return false;
      ++tally.count;
      tally.offer(conflict->excess, [&] { return span_witness(*conflict, clock_); });
      return true;
    });
    // When the events' own clock is broken, a timer that disagrees with it says nothing new.
    const Hindsight& hindsight = case_.hindsight;
    if (tally.count == 0 || hindsight.rate || hindsight.split || !hindsight.course.jumps.empty()) {
      return;
    }
    conclusions.add(kTimerTimebase.page, tally,
                    fmt::format("clGetDeviceAndHostTimer is not on the clock of the events: {} of "
                                "{} contradict the commands around them.",
                                grouped(tally.count), counted(readings, "reading")));
  }

 private:
  // A conflict, if the reading has one with most of the commands nearest to it.
  std::optional<Conflict> conflict_with_neighbours(const Stamp& reading) const {
    constexpr std::ptrdiff_t kEachSide = 4;
    const std::vector<CommandTimes>& commands = case_.believed.commands();
    const auto next =
        std::ranges::lower_bound(commands, reading.latest, {}, &CommandTimes::entered);
    const auto first = next - std::min(kEachSide, next - commands.begin());
    const auto end = next + std::min(kEachSide, commands.end() - next);

    std::optional<Conflict> strongest;
    std::ptrdiff_t conflicts = 0;
    for (auto command = first; command != end; ++command) {
      const auto conflict = clock_.conflict(reading, command->pin());
      if (!conflict) continue;
      ++conflicts;
      if (!strongest || conflict->excess > strongest->excess) strongest = conflict;
    }
    return conflicts >= 2 && 2 * conflicts >= end - first ? strongest : std::nullopt;
  }
};

}  // namespace

const RuleEntry kTimerTimebase = {
    {"timer-timebase", Level::kProven,
     "Events and clGetDeviceAndHostTimer are on different clocks.",
     "The device value of clGetDeviceAndHostTimer has the same time base as the events' counters.",
     "A reading of the timer, bracketed on the host like any call, contradicts the commands "
     "enqueued around it, while those agree with each other. The driver's own host value is not "
     "used. The count is of readings.",
     "Tools that align device and host timelines through the timer draw every command in the wrong "
     "place.",
     "Durations are not affected. Align the timelines by QUEUED and the host time of the enqueue "
     "call, as clwitness export does."},
    Stage::kTiming,
    make_rule<TimerTimebase>};

}  // namespace clwitness
