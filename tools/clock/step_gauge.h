#pragma once

#include <optional>

#include "tools/clock/lattice.h"
#include "tools/clock/stamp.h"

namespace clwitness {

// A little over the 15.6 ms of the coarsest system clock in use. One that seems coarser has
// stopped.
inline constexpr std::int64_t kCoarsestStep = 20'000'000;

// How coarse a device's counters, and the host times beside them, are.
struct Steps {
  std::int64_t device = 0;  // in device counts
  std::int64_t host = 0;
};

// Watches how coarse a device's clock really is, which may be far more than it advertises, and may
// change as the run goes on.
class StepGauge {
 public:
  // The device's step as far as its readings have proved one.
  struct Observed {
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::uint64_t divisor = 0;  // of all gaps looked at; 0 when too few
  };

  // `opening` stands in until enough has been read. Host times are gauged only on request, since
  // those of the layer are always fine.
  StepGauge(Steps opening, bool gauge_host) : opening_(opening), gauge_host_(gauge_host) {}

  void add(const CommandTimes& times);

  // Upper bounds around the latest command. Slow: ask only when something seems wrong.
  Steps recent();

  // Call after the last command. recent() then holds for the whole run.
  void finish();

  // What the first commands showed, for the next pass over the same trace.
  Steps measured_opening() const { return measured_opening_.value_or(Steps{}); }
  const Observed& observed() const { return observed_; }

 private:
  Steps measure();

  Steps opening_;
  bool gauge_host_;
  // START and END may come from a coarser source than the other counters.
  RecentReadings all_counters_;
  RecentReadings execution_counters_;
  RecentReadings host_times_;
  std::uint64_t commands_ = 0;
  std::uint64_t measured_at_ = 0;
  bool finished_ = false;
  Steps latest_;
  std::optional<Steps> measured_opening_;
  Observed observed_;
};

}  // namespace clwitness
