#include "tools/clock/system_clocks.h"

#include <algorithm>

namespace clwitness {
namespace {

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
  if (!snapshots_.empty()) {
    const ClockSnapshot& previous = snapshots_.back();
    if (snapshot.after < previous.after) return;
    add_disturbance(previous.before, snapshot.after, disturbance_between(previous, snapshot));
  }
  snapshots_.push_back(snapshot);
}

void SystemClocks::leave_open() {
  if (!snapshots_.empty()) add_disturbance(snapshots_.back().before, INT64_MAX, kAnyAmount);
}

void SystemClocks::leave_start_open() {
  if (snapshots_.empty()) return;
  for (Disturbance& later : disturbances_) later.total += kAnyAmount;
  disturbances_.insert(disturbances_.begin(), {kNoTime, snapshots_.front().before, kAnyAmount});
}

bool SystemClocks::upset(HostTime from, HostTime to) const {
  // That correction is at most 500 ppm, and the snapshots reach beyond both times.
  constexpr std::int64_t kSnapshotReach = 500'000'000;
  return allowance(from, to) > (to - from + kSnapshotReach) / 2000;
}

void SystemClocks::add_disturbance(HostTime from, HostTime to, std::int64_t amount) {
  if (amount == 0) return;
  disturbances_.push_back({from, to, amount + (disturbed() ? disturbances_.back().total : 0)});
}

bool SystemClocks::is_read_by(const Stamp& stamp) const {
  if (snapshots_.empty() || !stamp.bounded()) return false;
  const auto next = std::ranges::upper_bound(snapshots_, stamp.latest, {}, &ClockSnapshot::after);
  const ClockSnapshot& snapshot = next == snapshots_.begin() ? *next : next[-1];
  const std::int64_t since = stamp.earliest - snapshot.after;
  // Room for a coarse tick, and for the strongest slew since the snapshot.
  const std::int64_t near = stamp.width() + 20'000'000 + std::abs(since) / 8;
  return std::ranges::any_of(
      std::array{snapshot.monotonic, snapshot.boottime, snapshot.realtime},
      [&](std::uint64_t reading) { return apart(reading + since, stamp.value) <= near; });
}

std::int64_t SystemClocks::allowance(HostTime from, HostTime to) const {
  const auto first = std::ranges::lower_bound(disturbances_, from, {}, &Disturbance::to);
  const auto end = std::partition_point(first, disturbances_.end(), [to](const Disturbance& d) {
    return !is_known(to) || d.from <= to;
  });
  if (first == end) return 0;
  const __int128 sum = end[-1].total - (first == disturbances_.begin() ? 0 : first[-1].total);
  return static_cast<std::int64_t>(std::min<__int128>(sum, kAnyAmount));
}

}  // namespace clwitness
