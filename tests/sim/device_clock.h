#pragma once

#include <cstdint>
#include <map>

#include "tests/sim/script.h"

namespace clwitness::sim {

// Nanoseconds of CLOCK_MONOTONIC_RAW.
using Moment = std::int64_t;

Moment host_now();
void sleep_for(Moment nanoseconds);

// Tells what a device's clock read at any past moment.
class DeviceClock {
 public:
  DeviceClock(const DeviceScript& script, std::size_t device_index);

  // The present moment. `read` is exact only up to the latest moment that this returned.
  Moment now();
  std::uint64_t read(Moment moment) const;
  Moment origin() const { return origin_; }

  // Moves every reading from `moment` on. Moments must come in order.
  void jump(Moment moment, Number nanoseconds);

 private:
  Number followed_clock(Moment moment) const;
  Number elapsed(Moment moment) const;

  const DeviceScript& script_;
  std::map<Moment, Moment> system_offsets_;  // of the followed clock, as sampled
  std::map<Moment, Number> jumps_;           // running totals
  Moment origin_;
  Number epoch_;
};

}  // namespace clwitness::sim
