#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

// How much longer B takes than A. Everything is done on logarithms, with trimmed means, so that a
// few disturbed runs move neither the ratio nor its interval. Times under 1 count as 1.
namespace clwitness {

// The chance that any interval of one comparison misses its true ratio. Divide it among them.
inline constexpr double kComparisonRisk = 0.02;
inline constexpr double kDefaultThreshold = 0.02;

enum class Shift : std::uint8_t { kSlower, kFaster, kUndecided, kUnchanged };

struct RatioEstimate {
  double ratio = 1;
  double low = 0;
  double high = std::numeric_limits<double>::infinity();

  double risk = 0;
  std::size_t runs = 0;  // of the side with fewer
  double error = 0;      // the standard error of log(ratio)

  bool bounded() const { return low > 0; }
  // Allows for an error of up to this factor, either way.
  void widen(double factor);

  // `threshold` is the least change that matters: 0.02 is 2%.
  Shift shift(double threshold) const;
  // The least change for which an interval this wide gives a verdict.
  std::optional<double> detectable(double threshold) const;
  // About how many runs a side give a verdict, if the ratio and the noise stay as they are.
  std::optional<std::size_t> runs_to_decide(double threshold) const;
};

// The runs of one side, in the order in which they were made.
struct Series {
  std::vector<double> times;
  // Of each among the runs of both sides. Without them, no allowance is made for drift.
  std::vector<double> places;
};

// The time of an undisturbed run.
double typical(std::span<const double> times);

// Yuen's interval, which needs two runs on one side. It is stretched by the change that the trend
// within the sides would explain, were one side recorded after the other.
RatioEstimate ratio_of_series(const Series& a, const Series& b, double risk);

// For runs made in pairs, in random order within each: Tukey and McLaughlin's interval.
RatioEstimate ratio_of_pairs(std::span<const double> a, std::span<const double> b, double risk);

// An experiment may stop after these numbers of pairs, and once more when its time is up. Each look
// gets an equal share of the risk, so stopping at the first verdict does not add to it.
inline constexpr std::size_t kLooks = 14;
bool is_look(std::size_t pairs);

}  // namespace clwitness
