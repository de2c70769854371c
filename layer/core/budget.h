#pragma once

#include <atomic>
#include <optional>

#include "layer/os/clock.h"

namespace clwitness::layer {

// Keeps the time that recording adds under a share of the time that passes.
//
// Each cost moves `paid_at`, the moment at which the share will have made up for all costs so far,
// into the future. Recording pauses when that is ahead of the clock, and resumes once it is well
// behind. Both wait for a `boundary`, a call that ends a batch, unless none comes in time.
//
// It is only arithmetic on the times that it is given. Any thread may call it.
class Budget {
 public:
  // The share of at most this much time can be saved up, or spent in advance.
  static constexpr HostTime kWindow = 200 * kMillisecond;

  // In millionths; absent for no limit.
  explicit Budget(std::optional<std::uint32_t> share);

  bool limited() const { return time_per_cost_ != 0; }
  bool in_gap() const { return in_gap_.load(std::memory_order_relaxed); }
  // When the latest gap ended.
  HostTime resumed_at() const { return resumed_at_.load(std::memory_order_relaxed); }

  // A cost may have been measured while the thread was descheduled, or while the driver compiled a
  // kernel. So one charge takes no more than a part of the window.
  void charge(HostTime now, HostTime cost);

  bool should_pause(HostTime now, bool boundary) const;
  bool should_resume(HostTime now, bool boundary) const;
  // Whether a rare command may be recorded inside a gap.
  bool affords_exception(HostTime now) const;

  void pause(HostTime now);
  void resume(HostTime now);

 private:
  // In a gap, the clock counts only half: the other half of the share pays for the counting.
  HostTime earned_until(HostTime now) const;

  const std::uint64_t time_per_cost_;
  std::atomic<bool> in_gap_{false};

  alignas(64) std::atomic<HostTime> paid_at_{0};
  std::atomic<HostTime> paused_at_{0};
  std::atomic<HostTime> resumed_at_{0};
};

}  // namespace clwitness::layer
