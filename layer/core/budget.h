#pragma once

#include <optional>

#include "layer/os/lock.h"

namespace clwitness::layer {

// What each part of recording one cluster of commands would cost, in nanoseconds.
struct Costs {
  double own_events = 0;  // all of the commands for which the program asked for an event
  double host_times = 0;  // of the others
  double added_events = 0;
};

// The chance that a cluster gets each of those parts. None is greater than the one before it.
struct Chances {
  double own_events = 1;
  double host_times = 1;
  double added_events = 1;
  bool favours_rare = true;  // there is enough left to time rare kinds more often
};

// Keeps the time that recording adds under a share of the time that passes.
//
// Time earns credit, and costs use it up. While there is credit everything is recorded. Without
// any, a cluster is recorded by a chance that makes spending match earning, and that is never 0, so
// that what was timed can stand for the rest.
//
// It is only arithmetic on the times that it is given. Any thread may call it.
class Budget {
 public:
  // In millionths; absent for no limit.
  explicit Budget(std::optional<std::uint32_t> share);

  // For a cluster that begins now.
  Chances plan(HostTime now, const Costs& costs);
  // For one that has ended, in a wait that took `waited`.
  void charge(HostTime now, double cost, HostTime waited);

 private:
  void earn(HostTime now, HostTime waited);

  const double share_;    // 0 for no limit
  const double savings_;  // the credit that idle time can build up

  Lock lock_;
  double credit_;
  HostTime earned_until_ = 0;
  HostTime planned_at_ = 0;
  HostTime latest_wait_ = 0;
  double interval_ = 0;  // the usual time from one cluster to the next, of any thread
};

}  // namespace clwitness::layer
