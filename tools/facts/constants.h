#pragma once

#include <map>
#include <vector>

#include "tools/clock/clock_model.h"

namespace clwitness {

// Values that a counter kept while time passed, each with the two readings that show it.
using Constants = std::map<std::pair<Counter, DeviceTime>, Conflict>;

CounterMask constant_counters(const Constants& constants, const CommandTimes& times);

class ConstantFinder {
 public:
  // Consecutive commands of one type on which a counter kept its value.
  struct Run {
    DeviceTime value = 0;
    std::uint64_t length = 0;
    bool only_one = true;      // the type has had no other value
    bool stuck_alone = false;  // START or END moved meanwhile
    Stamp first;               // these two, once the length is 2
    Stamp last;
  };

  // `clock` tells only which runs are worth keeping.
  void add(const CommandTimes& times, const ClockModel& clock);

  // `clock` must know the ticks of the whole run.
  Constants finish(const ClockModel& clock, bool tick_is_advertised);

  // A type whose END never changed, in a trace with no host times to show that it should have.
  const Run* unchanging_end() const;

 private:
  struct Runs : std::array<Run, kCounterCount> {
    CommandTimes previous;
  };

  void keep(const Run& run, bool covers_all, const ClockModel& clock);

  std::vector<Runs> by_type_;
  std::map<Constants::key_type, std::pair<Stamp, Stamp>> kept_;
  bool any_time_ = false;  // some reading was not blank
};

}  // namespace clwitness
