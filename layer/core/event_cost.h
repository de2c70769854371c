#pragma once

#include <algorithm>
#include <atomic>

#include "layer/os/clock.h"

namespace clwitness::layer {

// An estimate of what an added event costs a command on one device.
//
// The host's part is the difference between the fastest enqueue call with an event and the fastest
// without, which load on the machine does not change. Until a call without has been timed, the
// whole call counts.
class EventCost {
 public:
  // A device's own time for taking timestamps cannot be seen from the host. This is a little more
  // than the whole cost of an event on NVIDIA's GPUs.
  static constexpr HostTime kOnSeparateDevice = 10'000;

  void note_call(bool with_event, HostTime duration) {
    std::atomic<HostTime>& fastest = with_event ? fastest_with_ : fastest_without_;
    if (duration < fastest.load(std::memory_order_relaxed)) {
      fastest.store(duration, std::memory_order_relaxed);
    }
  }

  HostTime estimate(bool runs_on_host) const {
    const HostTime with = fastest_with_.load(std::memory_order_relaxed);
    const HostTime without = fastest_without_.load(std::memory_order_relaxed);
    HostTime on_host = with == kUnknown ? 0 : with;
    if (without != kUnknown) on_host -= std::min(on_host, without);
    return runs_on_host ? on_host : std::max(on_host, kOnSeparateDevice);
  }

 private:
  static constexpr HostTime kUnknown = UINT64_MAX;

  std::atomic<HostTime> fastest_with_{kUnknown};
  std::atomic<HostTime> fastest_without_{kUnknown};
};

}  // namespace clwitness::layer
