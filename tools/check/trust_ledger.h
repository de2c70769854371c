#pragma once

#include <map>
#include <vector>

#include "tools/clock/clock_model.h"
#include "tools/verdict/verdict.h"

namespace clwitness {

// How many readings of each command type and counter were checked, and how closely.
class TrustLedger {
 public:
  // `present` are the counters that the driver gave; `believed.usable` those that passed.
  void add(CounterMask present, const CommandTimes& believed, const ClockModel& clock);

  // A cell is good when some of its readings had a host window, and no finding covers any.
  TrustTable table(std::int64_t tick, std::span<const Finding> findings) const;

 private:
  // Counts amounts to within an eighth.
  class Histogram {
   public:
    void add(std::int64_t amount);
    std::int64_t median() const;

   private:
    std::array<std::uint64_t, 512> counts_ = {};
  };

  struct Row {
    CommandType type = 0;
    std::array<std::uint64_t, kEveryCounter + 1> by_present = {};
    CounterMask bracketed = 0;
    Histogram call_widths;
    Histogram unaccounted;
  };

  std::vector<std::unique_ptr<Row>> rows_;  // by Label::type_index
};

}  // namespace clwitness
