#pragma once

#include <deque>

#include "tools/facts/repeats.h"
#include "tools/facts/timed_command.h"

namespace clwitness {

// Joins one device's commands to their facts, in one pass over the trace.
class FactStream {
 public:
  explicit FactStream(const DeviceFacts& facts);

  // For each command in turn. What the result points to is valid until the next call.
  TimedCommand next(const Command& command);

  // Holds later commands to the counters of this one that are still usable.
  void believe(const TimedCommand& timed);

  const std::deque<RunningClock>& clocks() const { return clocks_; }

 private:
  CounterMask fixed_counters(const CommandTimes& times) const;
  void look_for_repeat(TimedCommand& timed);

  const DeviceFacts& facts_;
  std::deque<RunningClock> clocks_;
  Repeats repeats_;
  Prerequisites prerequisites_;
  std::uint64_t timed_ = 0;
};

}  // namespace clwitness
