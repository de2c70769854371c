#include "layer/core/budget.h"

#include <algorithm>

namespace clwitness::layer {
namespace {

// A budget of 0 adds no event, which is what costs. Host times and the program's own events are
// still recorded now and then, so that the trace can be judged.
constexpr std::uint64_t kShareOfZero = 2'000;

// The cost is itself part of the time that passes.
std::uint64_t time_per_cost(std::uint64_t share) {
  if (share == 0) share = kShareOfZero;
  return 1 + (1'000'000 + share - 1) / share;
}

}  // namespace

Budget::Budget(std::optional<std::uint32_t> share)
    : time_per_cost_(share ? time_per_cost(*share) : 0) {}

void Budget::charge(HostTime now, HostTime cost) {
  const HostTime delay = std::min(cost * time_per_cost_, kWindow / 4);
  // What is always recorded may cost more than the share. That must not close the gap for ever.
  constexpr HostTime kMostDebt = 3 * kWindow;
  const HostTime earned = earned_until(now);
  const HostTime earliest = earned - std::min(earned, kWindow);
  HostTime paid_at = paid_at_.load(std::memory_order_relaxed);
  while (!paid_at_.compare_exchange_weak(
      paid_at, std::min(std::max(paid_at, earliest) + delay, earned + kMostDebt),
      std::memory_order_relaxed)) {
  }
}

HostTime Budget::earned_until(HostTime now) const {
  const HostTime paused_at = paused_at_.load(std::memory_order_relaxed);
  return in_gap() && now > paused_at ? paused_at + (now - paused_at) / 2 : now;
}

bool Budget::should_pause(HostTime now, bool boundary) const {
  return !in_gap() && paid_at_.load(std::memory_order_relaxed) > now + (boundary ? 0 : kWindow / 2);
}

bool Budget::should_resume(HostTime now, bool boundary) const {
  const HostTime savings = boundary ? kWindow / 4 : kWindow / 2;
  return in_gap() && paid_at_.load(std::memory_order_relaxed) + savings <= earned_until(now);
}

bool Budget::affords_exception(HostTime now) const {
  return paid_at_.load(std::memory_order_relaxed) < earned_until(now) + 2 * kWindow;
}

void Budget::pause(HostTime now) {
  paused_at_.store(now, std::memory_order_relaxed);
  in_gap_.store(true);
}

void Budget::resume(HostTime now) {
  paid_at_ += now - earned_until(now);
  resumed_at_.store(now, std::memory_order_relaxed);
  in_gap_.store(false);
}

}  // namespace clwitness::layer
