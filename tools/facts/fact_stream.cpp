#include "tools/facts/fact_stream.h"

namespace clwitness {
namespace {

CommandTimes times_of(const Command& command, const CommandKind& kind) {
  CommandTimes times{.entered = command.entered,
                     .returned = command.returned,
                     .done = command.seen_done,
                     .id = command.id,
                     .kind = &kind,
                     .thread = command.thread};
  // Without the flag, a driver that answers anyway promises nothing.
  const Queue::Profiling profiling = command.shape->queue.profiling;
  const bool profiled =
      profiling == Queue::Profiling::kAsked || profiling == Queue::Profiling::kForced;
  if (command.outcome != Outcome::kTimed || !profiled || command.shape->host_clock_counters) {
    return times;
  }
  CounterMask given = 0;
#pragma GCC unroll 5
  for (const Counter counter : kAllCounters) {
    times.values[counter] = command.counters[counter].value;
    if (command.counters[counter].has_value()) given |= bit(counter);
  }
  times.usable = given;
  return times;
}

}  // namespace

std::optional<Conflict> stale_conflict(const TimedCommand& timed, const CommandTimes& original) {
  const ClockModel& clock = timed.clock.model;
  const Stamp end = timed.times.stamp(kEnd);
  auto conflict = clock.overrun(end, original.stamp(kEnd));
  if (!conflict && timed.split == 0) conflict = clock.overrun(end, original.first());
  return conflict;
}

FactStream::FactStream(const DeviceFacts& facts) : facts_(facts), prerequisites_(facts.table) {
  for (const ClockDomain& domain : facts.clocks.domains) {
    const ClockModel model = facts.clock_of(domain);
    clocks_.push_back({.index = clocks_.size(), .domain = domain, .model = model});
    clocks_.back().latest = domain.history.seed;
    if (domain.history.seed) clocks_.back().track.add(*domain.history.seed, model);
  }
}

TimedCommand FactStream::next(const Command& command) {
  const CommandKind& kind = *command.shape->kind;
  const TypeClocks type = facts_.clocks.of(kind);
  RunningClock& clock = clocks_[type.domain];
  const std::vector<Jump>& jumps = clock.domain.history.jumps;
  for (; clock.next_jump < jumps.size() && jumps[clock.next_jump].command <= command.id;
       ++clock.next_jump) {
    clock.track = {};
  }

  TimedCommand timed{.command = command,
                     .clock = clock,
                     .times = times_of(command, kind),
                     .split = type.split,
                     .prerequisite = prerequisites_.find(command, type.domain)};
  CommandTimes& times = timed.times;
  if (times.usable == 0) return timed;

  clock.model.set_ticks(facts_.ticks.at(timed_++));
  if (facts_.shared_queued.contains(command.id)) times.returned = kNoTime;
  timed.given = times.usable;
  timed.fixed = fixed_counters(times);
  times.usable &= ~timed.fixed;
  if (times.has_duration() && facts_.commands_comparable()) look_for_repeat(timed);
  return timed;
}

// A clock may truly read 0, but that is too weak a fact to build on.
CounterMask FactStream::fixed_counters(const CommandTimes& times) const {
  CounterMask fixed = facts_.constants.empty() ? 0 : constant_counters(facts_.constants, times);
  for (const Counter counter : kAllCounters) {
    if (is_blank(times.values[counter])) fixed |= bit(counter);
  }
  return fixed & times.usable;
}

void FactStream::look_for_repeat(TimedCommand& timed) {
  CommandTimes& times = timed.times;
  timed.repeats = repeats_.find_or_add(times);
  if (timed.repeats == nullptr) return;
  const CommandTimes& original = *timed.repeats;
  if (stale_conflict(timed, original)) {
    if (timed.clock.jumped(original.entered, times.done)) return;
    for (const Counter counter : kAllCounters) {
      if (times.values[counter] == original.values[counter]) timed.stale |= bit(counter);
    }
    timed.stale &= times.usable;
    times.usable &= ~timed.stale;
  } else if (times.duration() > 0) {
    // Of a batch's counters, only those of its end are true of every command in it.
    times.usable &= bit(kEnd) | bit(kComplete);
  }
}

void FactStream::believe(const TimedCommand& timed) {
  if (timed.times.usable == 0 || !facts_.commands_comparable()) return;
  RunningClock& clock = clocks_[timed.clock.index];
  clock.latest = timed.times.first();
  clock.track.add(*clock.latest, clock.model);
  if (timed.usable(kEnd)) {
    prerequisites_.add(timed.command, timed.times.stamp(kEnd), clock.index, clock.domain.history);
  }
}

}  // namespace clwitness
