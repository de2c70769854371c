#include "tools/statistics/drift.h"

#include <algorithm>
#include <cmath>

#include "tools/statistics/median.h"

namespace clwitness {
namespace {

// Neighbouring launches share their noise, so a long series counts as this many medians.
constexpr std::size_t kTrendPoints = 16;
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
    const std::size_t count = std::min(durations.size(), kTrendPoints);
    if (count < 2) continue;
    std::vector<double> points;
    std::vector<double> slopes;
    for (std::size_t i = 0; i < count; ++i) {
      const auto edge = [&](std::size_t at) {
        return durations.begin() + static_cast<std::ptrdiff_t>(durations.size() * at / count);
      };
      points.push_back(std::log(std::max(middle_of({edge(i), edge(i + 1)}), 1.0)));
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
