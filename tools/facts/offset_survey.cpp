#include "tools/clock/jump_finder.h"
#include "tools/facts/fact_finder.h"
#include "tools/facts/fact_stream.h"

namespace clwitness {
namespace {

// A command that contradicts itself says nothing of the clock beyond its first counter, and not
// even that if the next one disowns it.
CounterMask reliable_counters(const CommandTimes& times, const ClockModel& clock) {
  if (times.usable == 0) return 0;
  const auto inversion = clock.find_inversion(times, times.usable);
  if (!inversion && !clock.overrun(times.first(), times.last())) return times.usable;
  return inversion && inversion->second == kSubmit ? 0 : bit(first_of(times.usable));
}

std::uint64_t trouble_in(const OffsetHistory& history) {
  constexpr std::uint64_t kOutliersInAJump = 16;
  return history.outliers + kOutliersInAJump * history.jumps.size();
}

// Follows a clock's offset twice: once holding QUEUED to the enqueue call, once only to the
// command's completion. A driver that stamps QUEUED when it gets round to a command, as some do
// behind a user event, makes the first see jumps where the second sees a sound clock.
class OffsetSurvey {
 public:
  explicit OffsetSurvey(const ClockModel& clock) : clock_(clock) {}

  void add(CommandTimes times, bool after_gap) {
    times.usable = reliable_counters(times, clock_);
    strict_.add(times, after_gap);
    if (has(times.usable, kQueued) && is_known(times.done)) {
      const HostTime in_time =
          times.done - clock_.least_time(times.values[kQueued], times.last().value);
      times.returned = std::max({in_time, times.entered, times.returned});
    }
    lenient_.add(times, after_gap);
  }

  OffsetHistory finish() {
    OffsetHistory strict = strict_.finish();
    OffsetHistory lenient = lenient_.finish();
    const bool troubled = !strict.jumps.empty() || 16 * strict.outliers > strict.commands;
    if (!troubled || 8 * trouble_in(lenient) > trouble_in(strict)) return strict;

    lenient.late_queued = strict.largest_conflict;
    if (lenient.jumps.empty()) {
      // A punctual QUEUED exposes the late ones before it too.
      lenient.seed = strict.largest_conflict.first;
      lenient.seed->latest = kNoTime;
    }
    return lenient;
  }

 private:
  const ClockModel& clock_;
  JumpFinder strict_{clock_};
  JumpFinder lenient_{clock_};
};

}  // namespace

void find_histories(DeviceFacts& facts) {
  if (!facts.commands_comparable()) return;
  FactStream stream(facts);
  std::deque<OffsetSurvey> surveys;
  for (const RunningClock& clock : stream.clocks()) surveys.emplace_back(clock.model);
  std::uint32_t gaps = 0;
  facts.for_each_command([&](const Command& command) {
    const TimedCommand timed = stream.next(command);
    const bool after_gap = std::exchange(gaps, command.gaps_before) != command.gaps_before ||
                           command.gaps_before % 2 == 1;
    // A command on another clock still shows that the device had work.
    for (std::size_t index = 0; index < surveys.size(); ++index) {
      surveys[index].add(timed.times.only(index == timed.clock.index ? ~timed.split : 0),
                         after_gap);
    }
  });
  for (std::size_t index = 0; index < surveys.size(); ++index) {
    facts.clocks.domains[index].history = surveys[index].finish();
  }
}

}  // namespace clwitness
