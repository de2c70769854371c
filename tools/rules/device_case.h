#pragma once

#include <map>
#include <optional>

#include "tools/clock/clock_course.h"
#include "tools/clock/command_sample.h"
#include "tools/clock/rate.h"
#include "tools/clock/split_clock.h"
#include "tools/clock/track.h"
#include "tools/model/trace_info.h"

namespace clwitness {

// Values that a counter took on several commands, with the first and the last to show each.
using RepeatedValues = std::map<std::pair<Counter, DeviceTime>, std::pair<Stamp, Stamp>>;

// What earlier passes over the trace learnt about a device. All is empty in the first.
struct Hindsight {
  Steps opening_steps;
  bool reads_system_clock = false;
  RepeatedValues constants;
  // Whole batches carry one QUEUED, so it says nothing about the call of any one command.
  bool batches_share_queued = false;
  bool had_conflicts = false;  // before any excuse was known
  std::optional<WrongRate> rate;
  std::optional<SplitClock> split;
  ClockCourse course;
};

// What the rules share while they judge one device.
struct DeviceCase {
  DeviceCase(Device judged, const Process& traced, const SystemClocks& system_clocks,
             const Hindsight& learnt)
      : device(std::move(judged)),
        from_table(traced.source == Process::Source::kTable),
        hindsight(learnt),
        gauge(learnt.opening_steps, from_table),
        nominal_clock(resolution(), gauge, system_clocks),
        clock(nominal_clock.scaled(learnt.rate && learnt.rate->proven ? learnt.rate->factor : 1)) {}
  DeviceCase(const DeviceCase&) = delete;
  DeviceCase& operator=(const DeviceCase&) = delete;

  std::uint64_t resolution() const { return device.resolution.value_or(0); }

  const Device device;
  const bool from_table;
  const Hindsight& hindsight;
  StepGauge gauge;
  const ClockModel nominal_clock;  // counts nanoseconds
  const ClockModel clock;          // corrected for a proven wrong unit

  // Of the believed readings so far.
  Track track;
  CommandSample believed;
  // Readings of clGetDeviceAndHostTimer. Those that contradict the events are removed at the end.
  std::vector<Stamp> timer_readings;

  // For the next pass.
  RepeatedValues constants;
  // Something could not be decided without hindsight.
  bool in_doubt = false;
};

}  // namespace clwitness
