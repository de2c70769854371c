#pragma once

#include <cmath>

#include "tools/findings/rule_page.h"
#include "tools/timing/readings.h"

namespace clwitness {

// A rule about a program's own use of profiling. Its findings are advice, at most one a device.
struct Mistake {
  std::vector<Finding> (*find)(const Readings& readings, std::span<const Finding> faults);
  RulePage page;
};

// Each is defined in the file of its name.
extern const Mistake kQueryWithoutProfiling, kQueryBeforeComplete, kQueryUserEvent,
    kQueryBadArgument, kStartReadTwice, kLastEventOnly, kTimedFromQueued, kDiscreditedCounterRead;

inline constexpr const Mistake* kMistakes[] = {
    &kQueryWithoutProfiling, &kQueryBeforeComplete, &kQueryUserEvent,  &kQueryBadArgument,
    &kStartReadTwice,        &kLastEventOnly,       &kTimedFromQueued, &kDiscreditedCounterRead};

// Measured or estimated. Otherwise NaN, so that no sum with it is ever compared or shown.
inline double duration_of(const CommandReading& reading) {
  const Timing& timing = reading.timing;
  if (timing.has_duration()) return static_cast<double>(timing.duration);
  return timing.estimate ? timing.estimate->duration : NAN;
}

// Gives each device's finished commands, in order, to a `Watch` of its own.
template <typename Watch>
std::vector<Finding> watch_each_device(const Readings& readings,
                                       std::span<const Finding> /*faults*/) {
  std::vector<Watch> watches(readings.table().info.devices.size(), Watch(readings));
  for (CommandId id = 0; id < readings.table().commands.size; ++id) {
    const CommandReading reading = readings.of(id);
    if (reading.timing.finished() && !reading.kind().inner) {
      watches[reading.kind().device].add(reading);
    }
  }
  std::vector<Finding> findings;
  for (Watch& watch : watches) {
    if (auto finding = watch.conclude()) findings.push_back(std::move(*finding));
  }
  return findings;
}

// The commands with a query of that slip. `circumstance` completes "The program queried the
// counters of 3 commands ...".
std::vector<Finding> find_slips(const Readings& readings, QuerySlip slip, const RulePage& page,
                                std::string_view circumstance);

}  // namespace clwitness
