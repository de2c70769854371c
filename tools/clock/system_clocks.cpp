#include "tools/clock/system_clocks.h"

#include <algorithm>

namespace clwitness {
namespace {

constexpr std::size_t kMaxDisturbances = 1U << 16;
constexpr std::size_t kMaxKeptSnapshots = 4096;

std::int64_t apart(std::uint64_t x, std::uint64_t y) {
  return static_cast<std::int64_t>(std::min({x - y, y - x, std::uint64_t{1} << 60}));
}

std::int64_t disturbance_between(const ClockSnapshot& a, const ClockSnapshot& b) {
  const std::int64_t raw = b.after - a.after;
  const std::uint64_t monotonic = b.monotonic - a.monotonic;
  const std::int64_t noise = (a.after - a.before) + (b.after - b.before) + 1000;
  if (apart(b.boottime - a.boottime, monotonic) > noise) return SystemClocks::kAnyAmount;

  const std::int64_t step = apart(b.realtime - a.realtime, monotonic);
  const std::int64_t slew = apart(monotonic, raw);
  const bool calm = step <= noise && slew <= noise;
  return calm ? 0 : step + slew + noise;
}

}  // namespace

void SystemClocks::add(const ClockSnapshot& snapshot) {
  if (previous_ && snapshot.after < previous_->after) return;
  if (previous_) {
    add_disturbance(previous_->before, snapshot.after, disturbance_between(*previous_, snapshot));
  }
  previous_ = snapshot;
  keep(snapshot);
}

void SystemClocks::leave_open() {
  if (previous_) add_disturbance(previous_->before, INT64_MAX, kAnyAmount);
}

void SystemClocks::leave_start_open() {
  if (kept_.empty()) return;
  for (Disturbance& later : disturbances_) later.total += kAnyAmount;
  disturbances_.insert(disturbances_.begin(), {kNoTime, kept_.front().before, kAnyAmount});
}

bool SystemClocks::upset(HostTime from, HostTime to) const {
  // That correction is at most 500 ppm, and the snapshots reach beyond both times.
  constexpr std::int64_t kSnapshotReach = 500'000'000;
  return allowance(from, to) > (to - from + kSnapshotReach) / 2000;
}

void SystemClocks::add_disturbance(HostTime from, HostTime to, std::int64_t amount) {
  if (amount == 0) return;
  const __int128 total = amount + (disturbed() ? disturbances_.back().total : 0);
  if (disturbances_.size() < kMaxDisturbances) {
    disturbances_.push_back({from, to, total});
  } else {
    disturbances_.back() = {disturbances_.back().from, to, total};
  }
}

bool SystemClocks::is_read_by(const Stamp& stamp) const {
  if (kept_.empty() || !stamp.bounded()) return false;
  const auto next = std::ranges::upper_bound(kept_, stamp.latest, {}, &ClockSnapshot::after);
  const ClockSnapshot& snapshot = next == kept_.begin() ? *next : next[-1];
  const std::int64_t since = stamp.earliest - snapshot.after;
  // Room for a coarse tick, and for the strongest slew since the snapshot.
  const std::int64_t near = stamp.width() + 20'000'000 + std::abs(since) / 8;
  return std::ranges::any_of(
      std::array{snapshot.monotonic, snapshot.boottime, snapshot.realtime},
      [&](std::uint64_t reading) { return apart(reading + since, stamp.value) <= near; });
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
