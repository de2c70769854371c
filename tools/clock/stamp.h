#pragma once

#include <bit>
#include <string>

#include "tools/model/command.h"
#include "tools/proof/contradiction.h"

namespace clwitness {

// Bit n stands for Counter n.
using CounterMask = std::uint8_t;

inline constexpr CounterMask kEveryCounter = (1U << kCounterCount) - 1;

constexpr CounterMask bit(Counter counter) { return 1U << counter; }
constexpr bool has(CounterMask mask, Counter counter) { return (mask & bit(counter)) != 0; }
constexpr Counter first_of(CounterMask mask) { return Counter(std::countr_zero(mask)); }
constexpr Counter last_of(CounterMask mask) { return Counter(std::bit_width(mask) - 1); }

inline constexpr CounterMask kDurationCounters = bit(kStart) | bit(kEnd);
// A driver takes these from the device, and the others on the host.
inline constexpr CounterMask kExecutionCounters = kDurationCounters | bit(kComplete);
inline constexpr CounterMask kHostCounters = bit(kQueued) | bit(kSubmit);

// A device reading, with the host window in which its moment must lie.
struct Stamp {
  DeviceTime value = 0;
  HostTime earliest = kNoTime;
  HostTime latest = kNoTime;
  CommandId command = 0;
  const CommandKind* kind = nullptr;  // null for a reading of the device's timer
  std::uint32_t thread = 0;
  Counter counter = kQueued;

  bool bounded() const { return is_known(earliest) && is_known(latest); }
  std::int64_t width() const { return bounded() ? latest - earliest : INT64_MAX; }
};

// With the window of the whole command.
inline Stamp stamp_of(const Command& command, Counter counter) {
  const DeviceTime value = command.counters[counter].value;
  return {value,          command.entered, command.seen_done, command.id, command.shape->kind,
          command.thread, counter};
}

// The readings and host times of one command: all that the clock checks need of it.
struct CommandTimes {
  std::array<DeviceTime, kCounterCount> values = {};
  HostTime entered = kNoTime;
  HostTime returned = kNoTime;
  HostTime done = kNoTime;
  CommandId id = 0;
  const CommandKind* kind = nullptr;
  std::uint32_t thread = 0;
  CounterMask usable = 0;

  Stamp stamp(Counter counter) const {
    const HostTime latest = counter == kQueued && is_known(returned) ? returned : done;
    return {values[counter], entered, latest, id, kind, thread, counter};
  }

  // The reading that ties the command most closely to the host's clock. Needs a usable counter.
  Stamp first() const { return stamp(first_of(usable)); }
  Stamp last() const { return stamp(last_of(usable)); }

  CommandTimes only(CounterMask counters) const {
    CommandTimes part = *this;
    part.usable &= counters;
    return part;
  }

  bool has_duration() const { return (usable & kDurationCounters) == kDurationCounters; }
  std::int64_t duration() const { return device_gap(values[kStart], values[kEnd]); }
};

// Two readings that no honest clock could both have given: by the device, `second` comes so long
// after `first` (or so shortly before it) that it would fall after the end of its window.
struct Conflict {
  Stamp first;
  Stamp second;
  std::int64_t excess = 0;  // in nanoseconds, once drift is allowed for
};

}  // namespace clwitness
