#include "layer/core/budget.h"

#include <algorithm>
#include <utility>

namespace clwitness::layer {
namespace {

// A budget of 0 adds no event, which is what costs. Host times and the program's own events are
// still recorded now and then, so that the trace can be judged.
constexpr std::uint32_t kShareOfZero = 2'000;
// The rest is left for debt, and for what cannot be measured, such as a colder cache.
constexpr double kPartSpent = 0.8;
// The share of this much time can be spent at once: 10 ms of the default budget.
constexpr HostTime kSavedTime = 200 * kMillisecond;

// Raises `chance` towards `most` as far as `allowance` pays for it.
void buy(double& chance, double most, double cost, double& allowance) {
  const double price = (most - chance) * cost;
  chance = price <= allowance ? most : chance + allowance / cost;
  allowance -= std::min(price, allowance);
}

}  // namespace

Budget::Budget(std::optional<std::uint32_t> share)
    : share_(share ? (*share != 0 ? *share : kShareOfZero) * 1e-6 * kPartSpent : 0),
      savings_(share_ * kSavedTime),
      credit_(savings_) {}

// What a wait has earned is kept whole, so that long kernels can be timed however many of them are
// enqueued at once.
void Budget::earn(HostTime now, HostTime waited) {
  if (now <= earned_until_) return;
  const auto passed = static_cast<double>(now - std::exchange(earned_until_, now));
  credit_ = std::min(credit_ + share_ * passed,
                     std::max({savings_, credit_, share_ * static_cast<double>(waited)}));
}

void Budget::charge(HostTime now, double cost, HostTime waited) {
  if (share_ == 0) return;
  const Locked locked(lock_);
  earn(now, waited);
  latest_wait_ = waited;
  // Counting alone may cost more than the share. That debt must not outlast the loop.
  credit_ = std::max(credit_ - cost, std::min(credit_, -std::max(savings_ / 2, cost)));
}

Chances Budget::plan(HostTime now, const Costs& costs) {
  if (share_ == 0) return {};
  const Locked locked(lock_);
  earn(now, 0);
  const auto since = static_cast<double>(now - std::min(now, std::exchange(planned_at_, now)));
  // A pause of the host's must not make the next loop look slow.
  const double most =
      std::max(4 * interval_, static_cast<double>(std::max(latest_wait_, kMillisecond)));
  interval_ += (std::min(since, most) - interval_) / 8;

  // Spending settles at a debt of a quarter of the savings.
  const double thrift = std::clamp(2 + 4 * credit_ / savings_, 0.25, 2.0);
  double allowance = std::max(credit_, 0.0) + share_ * interval_ * thrift;
  const double whole = costs.own_events + costs.host_times + costs.added_events;
  if (allowance >= whole) return {};

  // Some clusters are always timed whole, or nothing could be estimated or judged.
  const double least = allowance / 3 / whole;
  allowance -= allowance / 3;
  Chances chances{least, least, least, thrift > 0.5};
  buy(chances.own_events, 1, costs.own_events, allowance);
  buy(chances.host_times, chances.own_events, costs.host_times, allowance);
  buy(chances.added_events, chances.host_times, costs.added_events, allowance);
  return chances;
}

}  // namespace clwitness::layer
