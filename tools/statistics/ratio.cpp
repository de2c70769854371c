#include "tools/statistics/ratio.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "tools/statistics/median.h"

namespace clwitness {
namespace {

struct TrimmedMean {
  double mean = 0;
  double variance = 0;  // of the mean
  double freedom = 0;
};

std::vector<double> logarithms(std::span<const double> times) {
  std::vector<double> logs;
  for (const double time : times) logs.push_back(std::log(std::max(time, 1.0)));
  return logs;
}

// Without so many of the lowest and highest values. The variance is the winsorized one.
TrimmedMean trimmed_mean(std::vector<double> values, std::size_t lowest, std::size_t highest) {
  std::ranges::sort(values);
  const std::span kept = std::span(values).subspan(lowest, values.size() - lowest - highest);
  const auto mean_of = [](std::span<const double> all) {
    return std::reduce(all.begin(), all.end()) / static_cast<double>(all.size());
  };
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const double centre = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  const auto count = static_cast<double>(kept.size());
  return {mean_of(kept), count > 1 ? squares / (count * (count - 1)) : 0, count - 1};
}

// A disturbed run is mostly a slow one, so the fast end loses fewer.
TrimmedMean trimmed_times(std::span<const double> times) {
  return trimmed_mean(logarithms(times), times.size() / 5, times.size() / 4);
}

double critical_t(double freedom, double risk) {
  return quantile(complement(boost::math::students_t(freedom), risk / 2));
}

RatioEstimate estimate_from(const TrimmedMean& difference, std::size_t runs, double risk) {
  RatioEstimate estimate{.ratio = std::exp(difference.mean), .risk = risk, .runs = runs};
  if (difference.freedom <= 0) return estimate;
  estimate.error = std::sqrt(difference.variance);
  const double reach = critical_t(difference.freedom, risk) * estimate.error;
  // An interval that is wider says nothing, and would overflow.
  constexpr double kWidestReach = 10;
  if (reach > kWidestReach) return estimate;
  estimate.low = estimate.high = estimate.ratio;
  estimate.widen(std::exp(reach));
  return estimate;
}

// Theil and Sen's slope within the sides, times how much later B was recorded.
double drift_between(const Series& a, const Series& b) {
  std::vector<double> slopes;
  for (const Series* side : {&a, &b}) {
    const std::vector<double> logs = logarithms(side->times);
    const std::vector<double>& places = side->places;
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (std::size_t j = i + 1; j < places.size(); j += 1 + places.size() / 32) {
        slopes.push_back((logs[j] - logs[i]) / (places[j] - places[i]));
      }
    }
  }
  if (slopes.empty()) return 0;
  const auto centre = [](const Series& side) {
    return std::reduce(side.places.begin(), side.places.end()) /
           static_cast<double>(side.places.size());
  };
  return middle_of(std::move(slopes)) * (centre(b) - centre(a));
}

}  // namespace

void RatioEstimate::widen(double factor) {
  low /= factor;
  high *= factor;
}

Shift RatioEstimate::shift(double threshold) const {
  const double limit = 1 + threshold;
  if (low > 1 && ratio > limit) return Shift::kSlower;
  if (high < 1 && ratio < 1 / limit) return Shift::kFaster;
  return low >= 1 / limit && high <= limit ? Shift::kUnchanged : Shift::kUndecided;
}

std::optional<double> RatioEstimate::detectable(double threshold) const {
  if (!bounded()) return std::nullopt;
  return std::max(threshold, (ratio < 1 ? high / ratio : ratio / low) - 1);
}

std::optional<std::size_t> RatioEstimate::runs_to_decide(double threshold) const {
  constexpr std::size_t kMostRuns = 2000;
  // Standard errors beyond what gives an even chance.
  constexpr double kMargin = 1.5;
  const double change = std::abs(std::log(ratio));
  const double limit = std::log1p(threshold);
  const double room = change > limit ? change : limit - change;
  for (std::size_t more = 3; more <= kMostRuns; more += more < 20 ? 1 : more < 200 ? 10 : 100) {
    if (more <= runs || error == 0) continue;
    const auto count = static_cast<double>(more);
    const double later_error = error * std::sqrt(static_cast<double>(runs) / count);
    if ((critical_t(std::max(count - 2, 2.0), risk) + kMargin) * later_error < room) return more;
  }
  return std::nullopt;
}

double typical(std::span<const double> times) { return std::exp(trimmed_times(times).mean); }

RatioEstimate ratio_of_series(const Series& a, const Series& b, double risk) {
  TrimmedMean x = trimmed_times(a.times);
  TrimmedMean y = trimmed_times(b.times);
  // A few runs often agree by chance. No side counts as quieter than both together, which also
  // saves the degrees of freedom that such a side would cost.
  const auto squares = [](const TrimmedMean& side) {
    return side.variance * (side.freedom + 1) * side.freedom;
  };
  const double pooled = (squares(x) + squares(y)) / std::max(x.freedom + y.freedom, 1.0);
  for (TrimmedMean* side : {&x, &y}) {
    side->variance = std::max(side->variance, pooled / (side->freedom + 1));
  }
  TrimmedMean difference = {y.mean - x.mean, x.variance + y.variance, x.freedom + y.freedom};
  if (x.freedom == 0 || y.freedom == 0) {
    // A lone run cannot be trimmed, so it is as noisy as all those of the other side.
    const TrimmedMean all = trimmed_mean(logarithms(x.freedom > 0 ? a.times : b.times), 0, 0);
    difference = {difference.mean, all.variance * (all.freedom + 2), all.freedom};
  } else if (difference.variance > 0) {
    difference.freedom =
        difference.variance * difference.variance /
        (x.variance * x.variance / x.freedom + y.variance * y.variance / y.freedom);
  }
  RatioEstimate estimate =
      estimate_from(difference, std::min(a.times.size(), b.times.size()), risk);
  const double drift = std::exp(drift_between(a, b));
  (drift > 1 ? estimate.low : estimate.high) /= drift;
  return estimate;
}

RatioEstimate ratio_of_pairs(std::span<const double> a, std::span<const double> b, double risk) {
  std::vector<double> differences = logarithms(b);
  std::ranges::transform(differences, logarithms(a), differences.begin(), std::minus());
  const std::size_t quarter = a.size() / 4;
  return estimate_from(trimmed_mean(std::move(differences), quarter, quarter), a.size(), risk);
}

bool is_look(std::size_t pairs) {
  constexpr std::size_t kAfter[kLooks - 1] = {7,   11,  15,  23,  35,   51,  79,
                                              119, 199, 399, 799, 1599, 3199};
  return std::ranges::binary_search(kAfter, pairs);
}

}  // namespace clwitness
