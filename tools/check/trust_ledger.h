#pragma once

#include <map>
#include <vector>

#include "tools/clock/clock_model.h"
#include "tools/findings/device_verdict.h"

namespace clwitness {

// How many readings of each command type and counter were checked, and how closely.
class TrustLedger {
 public:
  // `present` are the counters that the driver gave; `believed.usable` those that passed.
  void add(CounterMask present, const CommandTimes& believed, const ClockModel& clock);

  // A cell is good when some of its readings had a host window, and no finding covers any.
  TrustTable table(std::int64_t tick, std::span<const Finding> findings) const;

 private:
  struct Row {
    CommandType type = 0;
    std::array<std::uint64_t, kEveryCounter + 1> by_present = {};
    CounterMask bracketed = 0;
    std::array<std::int64_t, kCounterCount> largest_error = {};
  };

  std::vector<std::unique_ptr<Row>> rows_;  // by CommandKind::type_index
};

}  // namespace clwitness
