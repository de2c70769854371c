#include "tools/facts/fact_finder.h"

#include <algorithm>

namespace clwitness {

void FactFinder::add(const TimedCommand& timed) {
  if (timed.given == 0) return;
  CommandTimes given = timed.times;
  given.usable = timed.given;
  facts_.ticks.add(given);
  constants_.add(given, timed.clock.model);
  if (timed.times.usable == 0 || !facts_.commands_comparable()) return;

  const CommandTimes* batch = timed.stale == 0 ? timed.repeats : nullptr;
  if (batch != nullptr && has(given.usable & batch->usable, kQueued) &&
      batch->values[kQueued] == given.values[kQueued] &&
      timed.clock.model.conflict(batch->first(), given.first())) {
    facts_.shared_queued.add(batch->id);
  }
  const std::size_t type = given.kind->type_index;
  if (samples_.size() <= type) samples_.resize(type + 1);
  samples_[type].add(timed.times);
  if (!first_reading_) first_reading_ = timed.times.first();
}

ClockDomains FactFinder::finish() {
  const Integrity& integrity = facts_.table.info.integrity;
  facts_.ticks.finish();
  for (const ClockSnapshot& snapshot : facts_.table.snapshots) facts_.system_clocks.add(snapshot);
  // Where snapshots are missing, anything may have happened to a system clock.
  if (first_reading_ && facts_.system_clocks.is_read_by(*first_reading_)) {
    if (!integrity.whole()) facts_.system_clocks.leave_open();
    if (integrity.overwritten > 0) facts_.system_clocks.leave_start_open();
  }

  const ClockModel clock = facts_.nominal_clock();
  facts_.constants = constants_.finish(clock, facts_.device.resolution.value_or(0) > 0);
  if (const auto* run = constants_.unchanging_end()) facts_.unchanging_end = *run;

  std::vector<std::vector<CommandTimes>> by_type;
  for (const CommandSample& sample : samples_) {
    std::vector<CommandTimes>& commands = by_type.emplace_back(sample.commands());
    for (CommandTimes& times : commands) {
      if (facts_.shared_queued.contains(times.id)) times.returned = kNoTime;
      times.usable &= ~constant_counters(facts_.constants, times);
    }
    std::erase_if(commands, [](const CommandTimes& times) { return times.usable == 0; });
  }
  return find_clock_domains(std::move(by_type), clock);
}

bool FactFinder::is_plain(const ClockDomains& clocks) const {
  return !clocks.domains[0].rate && std::ranges::all_of(facts_.constants, [](const auto& constant) {
    return is_blank(constant.first.second);
  });
}

}  // namespace clwitness
