#include "tools/diff/noise.h"

#include <algorithm>
#include <cmath>

namespace clwitness {
namespace {

constexpr double kFalseAlarmChance = 0.05;
// The share of each side's values that may reach into the other's. Small samples need the first to
// give enough evidence, large ones the second to survive outliers.
constexpr double kOverlaps[] = {0, 0.25};

double log_choose(std::uint64_t n, std::uint64_t k) {
  const auto log_factorial = [](std::uint64_t x) {
    return std::lgamma(static_cast<double>(x) + 1);
  };
  return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

// When n and m values come from one distribution, the chance that the r-th smallest of the n is
// below the s-th smallest of the m. Ranks count from 1.
double chance_of_order(std::uint64_t r, std::uint64_t n, std::uint64_t s, std::uint64_t m) {
  // That is, at least r of the r + s - 1 smallest are among the n: a hypergeometric tail.
  const std::uint64_t drawn = r + s - 1;
  double chance = 0;
  for (std::uint64_t k = r; k <= std::min(n, drawn); ++k) {
    const double term =
        std::exp(log_choose(n, k) + log_choose(m, drawn - k) - log_choose(n + m, drawn));
    const bool past_the_mode = k * (n + m) > drawn * n + n + m;
    if (past_the_mode && term <= chance * 1e-9) break;
    chance += term;
  }
  return chance;
}

std::int64_t value_of_rank(const Distribution& values, std::uint64_t rank) {
  return values.quantile((static_cast<double>(rank) - 0.5) / static_cast<double>(values.count()));
}

std::uint64_t tail_count(const Distribution& values, double share) {
  return static_cast<std::uint64_t>(static_cast<double>(values.count()) * share);
}

bool lie_apart(const Distribution& fast, const Distribution& slow, double allowed_chance) {
  return std::ranges::any_of(kOverlaps, [&](double overlap) {
    const std::uint64_t top = fast.count() - tail_count(fast, overlap);
    const std::uint64_t bottom = 1 + tail_count(slow, overlap);
    return value_of_rank(fast, top) < value_of_rank(slow, bottom) &&
           chance_of_order(top, fast.count(), bottom, slow.count()) <= allowed_chance;
  });
}

}  // namespace

Shift shift_between(const DurationSample& before, const DurationSample& after,
                    const NoiseLimits& limits) {
  const bool slower = after.durations.median() > before.durations.median();
  const DurationSample& fast = slower ? before : after;
  const DurationSample& slow = slower ? after : before;
  const std::int64_t gap = slow.durations.median() - fast.durations.median();
  const double least_gap = limits.threshold * static_cast<double>(fast.durations.median());
  if (gap <= limits.floor_ns || static_cast<double>(gap) <= least_gap) return Shift::kNone;

  // Each kernel is tried in both directions, with each overlap.
  const double allowed_chance =
      kFalseAlarmChance / static_cast<double>(limits.comparisons * 2 * std::size(kOverlaps));
  const std::uint64_t n = fast.durations.count();
  if (chance_of_order(n, n, 1, slow.durations.count()) > allowed_chance) return Shift::kTooFew;

  // Repeated runs show the noise from run to run, which no single run can.
  const bool runs_apart = fast.process_medians.max() < slow.process_medians.min();
  if (!runs_apart || !lie_apart(fast.durations, slow.durations, allowed_chance))
    return Shift::kNone;
  return slower ? Shift::kSlower : Shift::kFaster;
}

}  // namespace clwitness
