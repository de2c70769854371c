#include "tools/statistics/drift.h"

#include <algorithm>
#include <cmath>

#include "tools/statistics/median.h"

namespace clwitness {
namespace {

constexpr int kTrendPoints = 16;
// Standard deviations: one chance in a thousand.
constexpr double kTrendEvidence = 3.29;
constexpr double kLeastDrift = 0.02;

}  // namespace

// The seasonal Mann-Kendall test, with Sen's slope of the logarithms.
std::optional<double> find_drift(std::span<const std::vector<double>> series) {
  double rises = 0;
  double variance = 0;
  double change = 0;
  for (const std::vector<double>& durations : series) {
    std::vector<double> points = block_medians(durations, kTrendPoints);
    const std::size_t count = points.size();
    if (count < 2) continue;
    std::vector<double> slopes;
    for (std::size_t i = 0; i < count; ++i) {
      points[i] = std::log(std::max(points[i], 1.0));
      for (std::size_t j = 0; j < i; ++j) {
        slopes.push_back((points[i] - points[j]) / static_cast<double>(i - j));
        rises += (points[i] > points[j]) - (points[i] < points[j]);
      }
    }
    variance += static_cast<double>(count * (count - 1) * (2 * count + 5)) / 18;
    change += middle_of(std::move(slopes)) * static_cast<double>(count - 1);
  }
  const bool clear = std::abs(rises) - 1 > kTrendEvidence * std::sqrt(variance) &&
                     rises * change > 0 && std::abs(change) > kLeastDrift;
  return clear ? std::optional(std::exp(change)) : std::nullopt;
}

}  // namespace clwitness
