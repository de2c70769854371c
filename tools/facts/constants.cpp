#include "tools/facts/constants.h"

namespace clwitness {
namespace {

bool is_tiny(DeviceTime value) { return value + 4096 < 8192; }

// One batch may share a real QUEUED, so it too gets the window of the whole command.
Stamp whole_window(const CommandTimes& times, Counter counter) {
  Stamp stamp = times.stamp(counter);
  if (!is_blank(stamp.value)) stamp.latest = times.done;
  return stamp;
}

}  // namespace

CounterMask constant_counters(const Constants& constants, const CommandTimes& times) {
  CounterMask counters = 0;
  for (const Counter counter : kAllCounters) {
    if (constants.contains({counter, times.values[counter]})) counters |= bit(counter);
  }
  return counters;
}

void ConstantFinder::add(const CommandTimes& times, const ClockModel& clock) {
  if (by_type_.size() <= times.kind->type_index) by_type_.resize(times.kind->type_index + 1);
  Runs& runs = by_type_[times.kind->type_index];
  const bool whole_set_repeats = times.has_duration() &&
                                 times.values[kStart] == runs[kStart].value &&
                                 times.values[kEnd] == runs[kEnd].value;
  for (const Counter counter : kAllCounters) {
    if (!has(times.usable, counter)) continue;
    Run& run = runs[counter];
    const DeviceTime value = times.values[counter];
    if (run.length > 0 && run.value == value) {
      if (run.length++ == 1) run.first = whole_window(runs.previous, counter);
      run.last = whole_window(times, counter);
      run.stuck_alone = !whole_set_repeats;
      continue;
    }
    if (run.length > 1) keep(run, false, clock);
    any_time_ |= !is_blank(value);
    run.only_one = run.length == 0;
    run.value = value;
    run.length = 1;
  }
  runs.previous = times;
}

// A whole set of plausible times that comes again for a while is stale rather than constant.
void ConstantFinder::keep(const Run& run, bool covers_all, const ClockModel& clock) {
  const bool constant = is_tiny(run.value) || (run.length > 2 && (run.stuck_alone || covers_all));
  if (run.length < 2 || !constant || run.first.value != run.value) return;
  if (clock.undisturbed().conflict(run.first, run.last)) {
    kept_.try_emplace({run.first.counter, run.value}, run.first, run.last);
  }
}

Constants ConstantFinder::finish(const ClockModel& clock, bool tick_is_advertised) {
  for (const Runs& runs : by_type_) {
    for (const Run& run : runs) keep(run, run.only_one, clock);
  }
  Constants constants;
  for (const auto& [key, stamps] : kept_) {
    const auto& [first, last] = stamps;
    // With no other reading and no advertised tick, 0 may be a coarse clock's first tick.
    const bool first_tick = !tick_is_advertised && !any_time_ && key.second == 0 &&
                            first.bounded() && last.bounded() &&
                            last.earliest - first.latest < kCoarsestTick;
    // No step or suspend makes a clock read the same twice.
    const auto conflict = clock.undisturbed().conflict(first, last);
    if (conflict && !first_tick) constants[key] = *conflict;
  }
  return constants;
}

const ConstantFinder::Run* ConstantFinder::unchanging_end() const {
  for (const Runs& runs : by_type_) {
    const Run& end = runs[kEnd];
    if (end.only_one && end.length >= 3 && !end.first.bounded() && !is_blank(end.value))
      return &end;
  }
  return nullptr;
}

}  // namespace clwitness
