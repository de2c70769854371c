#include "tools/clock/tick_estimate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <vector>

#include "tools/model/times.h"

namespace clwitness {
namespace {

using Gaps = std::vector<std::int64_t>;

// Rounding errors add up, so a gap of more ticks than this says nothing about the tick.
constexpr std::int64_t kMaxInformativeTicks = 64;
constexpr std::size_t kGapsToConfirm = 8;
constexpr std::int64_t kMaxGap = std::int64_t{1} << 56;

// Ticks may be fractional, and those of a coarse system clock are slewed.
std::int64_t rounding_in(std::int64_t gap) { return 2 + gap / 1024; }

std::int64_t ticks_in(std::int64_t gap, std::int64_t tick) { return (gap + tick / 2) / tick; }

// Euclid's algorithm, on values that are only nearly multiples.
std::int64_t approximate_divisor(const Gaps& sorted) {
  std::int64_t tick = sorted.front();
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const std::int64_t difference = sorted[i] - sorted[i - 1];
    if (difference > rounding_in(sorted[i])) tick = std::min(tick, difference);
  }
  // A difference of two gaps has the rounding of both. A gap of a few ticks tells the tick better.
  const auto several = std::ranges::lower_bound(sorted, 3 * tick);
  if (const std::int64_t ticks = several != sorted.end() ? ticks_in(*several, tick) : 0;
      ticks > 0 && 8 * ticks < tick && std::abs(*several - ticks * tick) <= 2 * ticks) {
    tick = ticks_in(*several, ticks);
  }
  for (bool refined = true; refined;) {
    refined = false;
    for (const std::int64_t gap : sorted) {
      const std::int64_t ticks = ticks_in(gap, tick);
      if (ticks > kMaxInformativeTicks) break;
      const std::int64_t remainder = std::abs(gap - ticks * tick);
      if (remainder <= ticks + rounding_in(gap)) continue;
      tick = remainder;
      refined = true;
    }
  }
  return tick;
}

bool confirms(const Gaps& sorted, std::int64_t tick, bool has_ties) {
  constexpr std::int64_t kMaxConfirmingTicks = 16;
  const auto small_end = std::ranges::partition_point(
      sorted, [tick](std::int64_t gap) { return ticks_in(gap, tick) <= kMaxConfirmingTicks; });
  const std::span small(sorted.begin(), small_end);
  if (small.size() < kGapsToConfirm) return false;
  // A run of equal gaps proves no grid: a steady loop gives the same.
  if (!has_ties && ticks_in(small.front(), tick) == ticks_in(small.back(), tick)) return false;

  const auto is_multiple = [tick](std::int64_t gap) { return gap % tick == 0; };
  if (std::ranges::all_of(small, is_multiple)) return std::ranges::all_of(sorted, is_multiple);

  // Near misses are no evidence unless many different gaps all miss as narrowly. A slow loop is
  // that steady too, and no system clock is so coarse.
  if (std::set(small.begin(), small.end()).size() < kGapsToConfirm || tick > kCoarsestTick) {
    return false;
  }
  double length = 0;
  double ticks = 0;
  for (const std::int64_t gap : small) {
    length += static_cast<double>(gap);
    ticks += static_cast<double>(ticks_in(gap, tick));
  }
  return tick >= 32 && std::ranges::all_of(small, [&](std::int64_t gap) {
           const double expected = static_cast<double>(ticks_in(gap, tick)) * length / ticks;
           return std::abs(static_cast<double>(gap) - expected) < 1.25 + expected / 1024;
         });
}

}  // namespace

TickEstimate RecentReadings::estimate() const {
  Gaps offsets;
  for (std::size_t i = 0; i < std::min<std::uint64_t>(count_, kSize); ++i) {
    offsets.push_back(std::clamp(device_gap(at(count_ - 1), values_[i]), -kMaxGap, kMaxGap));
  }
  std::ranges::sort(offsets);
  Gaps gaps;
  std::uint64_t divisor = 0;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    if (offsets[i] == offsets[i - 1]) continue;
    gaps.push_back(offsets[i] - offsets[i - 1]);
    divisor = std::gcd<std::uint64_t>(divisor, gaps.back());
  }
  if (gaps.empty()) return {};
  std::ranges::sort(gaps);

  const bool plenty = gaps.size() >= kGapsToConfirm;
  const std::int64_t tick = approximate_divisor(gaps);
  if (confirms(gaps, tick, has_ties())) return {tick, true, divisor};
  // Far apart readings on an exact grid: none is a few ticks from the next, yet it is no chance.
  const std::size_t distinct = std::unique(gaps.begin(), gaps.end()) - gaps.begin();
  if (distinct >= kGapsToConfirm && divisor > 1) {
    return {static_cast<std::int64_t>(divisor), true, divisor};
  }
  return {tick, false, plenty ? divisor : 0};
}

}  // namespace clwitness
