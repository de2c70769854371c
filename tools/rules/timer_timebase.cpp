#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/rules/rule.h"

namespace clwitness {
namespace {

// A conflict, if the reading has one with most of the commands nearest to it.
std::optional<Conflict> conflict_with_neighbours(const Stamp& reading, const RunEnd& run) {
  constexpr std::ptrdiff_t kEachSide = 4;
  const std::span commands = run.believed;
  const auto next = std::ranges::lower_bound(commands, reading.latest, {}, &CommandTimes::entered);
  const auto first = next - std::min(kEachSide, next - commands.begin());
  const auto end = next + std::min(kEachSide, commands.end() - next);

  std::optional<Conflict> strongest;
  std::ptrdiff_t conflicts = 0;
  for (auto command = first; command != end; ++command) {
    const auto conflict = run.clock.conflict(reading, command->first());
    if (!conflict) continue;
    ++conflicts;
    if (!strongest || conflict->excess > strongest->excess) strongest = conflict;
  }
  return conflicts >= 2 && 2 * conflicts >= end - first ? strongest : std::nullopt;
}

class TimerTimebase : public Rule {
 public:
  using Rule::Rule;

  void finish(const RunEnd& end) override {
    readings_ = end.timer_readings.size();
    std::erase_if(end.timer_readings, [&](const Stamp& reading) {
      const auto conflict = conflict_with_neighbours(reading, end);
      if (!conflict) return false;
      Evidence::Group& group = evidence.groups[{}];
      ++group.count;
      group.offer(conflict->excess, [&] { return terms_of(*conflict, end.clock); });
      return true;
    });
  }

  void describe(Finding& finding) const override {
    finding.message = fmt::format(
        "clGetDeviceAndHostTimer reads another clock than the events do: {} of {} contradict the "
        "commands around them.",
        grouped(finding.count), counted(readings_, "reading"));
  }

 private:
  std::size_t readings_ = 0;
};

}  // namespace

extern const RuleEntry kTimerTimebase = rule_entry<TimerTimebase>({
    .id = "timer-timebase",
    .level = Level::kProven,
    .summary = "Events and clGetDeviceAndHostTimer read different clocks.",
    .specification = "The device value of clGetDeviceAndHostTimer has the same time base as the "
                     "events' counters.",
    .proof =
        "A reading of the timer contradicts the commands enqueued around it, while those agree "
        "with each other. The call is timed on the host; the driver's own host value is not "
        "used. The finding counts readings.",
    .consequence = "Tools that align device and host timelines by the timer draw every command in "
                   "the wrong place.",
    .remedy = "Keep using END - START: it is not affected. Align the timelines by QUEUED and the "
              "host time of the enqueue call, as clwitness export does.",
    .section = "Querying Devices",
    .example = "The timer reads 100 s more than the QUEUED of a kernel enqueued just after it.",
    .scope = RulePage::Scope::kClock,
});

}  // namespace clwitness
