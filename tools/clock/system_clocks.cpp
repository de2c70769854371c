#include "tools/clock/system_clocks.h"

#include <algorithm>

namespace clwitness {
namespace {

constexpr std::size_t kMaxDisturbances = 1U << 16;
constexpr std::size_t kMaxKeptSnapshots = 4096;
// NTP's ordinary frequency correction, at most 500 ppm, is well inside the allowed drift.
constexpr std::int64_t kOrdinarySlewDivisor = 2000;

std::int64_t disturbance_between(const ClockSnapshot& a, const ClockSnapshot& b) {
  const auto apart = [](std::uint64_t x, std::uint64_t y) {
    return static_cast<std::int64_t>(std::min({x - y, y - x, std::uint64_t{1} << 60}));
  };
  const std::int64_t raw = b.after - a.after;
  const std::uint64_t monotonic = b.monotonic - a.monotonic;
  const std::int64_t noise = (a.after - a.before) + (b.after - b.before) + 1000;
  if (apart(b.boottime - a.boottime, monotonic) > noise) return SystemClocks::kAnyAmount;

  const std::int64_t step = apart(b.realtime - a.realtime, monotonic);
  const std::int64_t slew = apart(monotonic, raw);
  const bool calm = step <= noise && slew <= noise + raw / kOrdinarySlewDivisor;
  return calm ? 0 : step + slew + noise;
}

}  // namespace

void SystemClocks::add(const ClockSnapshot& snapshot) {
  if (previous_ && snapshot.after < previous_->after) return;
  if (const std::int64_t amount = previous_ ? disturbance_between(*previous_, snapshot) : 0) {
    const __int128 total = amount + (disturbed() ? disturbances_.back().total : 0);
    if (disturbances_.size() < kMaxDisturbances) {
      disturbances_.push_back({previous_->before, snapshot.after, total});
    } else {
      disturbances_.back() = {disturbances_.back().from, snapshot.after, total};
    }
  }
  previous_ = snapshot;
  keep(snapshot);
}

void SystemClocks::keep(const ClockSnapshot& snapshot) {
  if (seen_++ % stride_ != 0) return;
  kept_.push_back(snapshot);
  if (kept_.size() < kMaxKeptSnapshots) return;
  for (std::size_t i = 0; i < kMaxKeptSnapshots / 2; ++i) kept_[i] = kept_[2 * i];
  kept_.resize(kMaxKeptSnapshots / 2);
  stride_ *= 2;
}

std::int64_t SystemClocks::sum_between(HostTime from, HostTime to) const {
  const auto first = std::ranges::lower_bound(disturbances_, from, {}, &Disturbance::to);
  const auto end = std::partition_point(first, disturbances_.end(), [to](const Disturbance& d) {
    return !is_known(to) || d.from <= to;
  });
  if (first == end) return 0;
  const __int128 sum = end[-1].total - (first == disturbances_.begin() ? 0 : first[-1].total);
  return static_cast<std::int64_t>(std::min<__int128>(sum, kAnyAmount));
}

}  // namespace clwitness
