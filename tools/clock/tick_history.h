#pragma once

#include <optional>
#include <vector>

#include "tools/clock/stamp.h"
#include "tools/clock/tick_estimate.h"

namespace clwitness {

// Upper bounds on the ticks of a device's counters, and of the host times beside them.
struct Ticks {
  std::int64_t device = 0;  // in device counts
  std::int64_t host = 0;
};

// How coarse a device's clock really is. That may be far more than it advertises, and may change as
// the run goes on.
class TickHistory {
 public:
  // The device's tick as far as its readings have shown one.
  struct Observed {
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::uint64_t divisor = 0;  // of all gaps looked at; 0 when too few
  };

  // Host times are measured only on request, since those of the layer are always fine.
  explicit TickHistory(bool measure_host) : measure_host_(measure_host) {}

  void add(const CommandTimes& times);
  void finish();

  // Around the command that was added after `position` others, as far as is known yet.
  Ticks at(std::uint64_t position) const;
  // For readings from anywhere in the run. After finish().
  Ticks overall() const;
  const Observed& observed() const { return observed_; }

 private:
  void measure();

  bool measure_host_;
  // START and END may come from a coarser source than the other counters.
  RecentReadings all_counters_;
  RecentReadings execution_counters_;
  RecentReadings host_times_;
  std::uint64_t commands_ = 0;
  std::vector<Ticks> measures_;
  std::optional<Ticks> opening_;  // the first measure that had enough readings
  Observed observed_;
};

}  // namespace clwitness
