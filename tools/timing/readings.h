#pragma once

#include "tools/timing/timings.h"

namespace clwitness {

// What a program was given of one command's counters. An imported table counts as read whole.
struct CommandReading {
  CommandId id = 0;
  Timing timing;
  CounterMask read = 0;      // it got a value, or an error that the driver is to blame for
  CounterMask repaired = 0;  // of those, the ones that --repair replaced
  CounterMask failed = 0;    // it asked, and through its own mistake never got the final value
  // The values of from_counter() and to_counter().
  DeviceTime from = 0;
  DeviceTime to = 0;

  const CommandKind& kind() const { return *timing.shape->kind; }
  bool has_duration() const { return (read & kDurationCounters) == kDurationCounters; }
  // START and END, or else the first and the last that it read.
  Counter from_counter() const { return has_duration() ? kStart : first_of(read); }
  Counter to_counter() const { return has_duration() ? kEnd : last_of(read); }

  // The counters whose faults reached the program. A repair that only moved START and END has
  // passed on whatever is wrong with their difference.
  CounterMask unrepaired() const;
  // The command with the duration that the program will have computed.
  Timing as_given() const;
};

// Why a query did not get the command's final counter.
enum class QuerySlip : std::uint8_t {
  kNone,
  kNoProfiling,  // the program made the queue without it
  kTooEarly,
  kUserEvent,
  kBadArgument,  // the event, the counter's name or the size of the variable
};

// The program's own queries, by command.
class Readings {
 public:
  explicit Readings(const Timings& timings);

  bool empty() const { return empty_; }
  CommandReading of(CommandId id) const;
  QuerySlip slip_of(const ProfilingQuery& query) const;

  // START or END of a command, as a witness shows it: what the program got, if it read that.
  WitnessStamp stamp(const CommandReading& reading, Counter counter) const;

  const Timings& timings() const { return timings_; }
  const Table& table() const { return timings_.table(); }

 private:
  void add(const ProfilingQuery& query);
  DeviceTime given(CommandId id, Counter counter) const;

  const Timings& timings_;
  bool from_table_;
  bool empty_;
  Column<CounterMask> read_;
  Column<CounterMask> repaired_;
  Column<CounterMask> failed_;
  std::array<Column<DeviceTime>, kCounterCount> changes_;  // to the recorded counter
};

}  // namespace clwitness
