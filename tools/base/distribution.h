#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace clwitness {

// Sums are kept as doubles, which cannot overflow. This turns one back, saturating.
std::int64_t nearest_integer(double value);

// Any number of durations in bounded memory. Quantiles are exact up to kExactLimit values, and
// within 0.4% beyond. The count, total and extremes are always exact.
class Distribution {
 public:
  static constexpr std::size_t kExactLimit = 512;

  // In quantiles and histograms, the value stands for `weight` values.
  void add(std::int64_t value, double weight = 1);
  void merge(const Distribution& other);

  bool empty() const { return count_ == 0; }
  std::uint64_t count() const { return count_; }
  double total() const { return total_; }

  // Each of these is 0 when the distribution is empty.
  std::int64_t min() const { return min_; }
  std::int64_t max() const { return max_; }
  double mean() const { return empty() ? 0 : total_ / static_cast<double>(count_); }
  std::int64_t median() const { return quantile(0.5); }
  // The least value that at least `fraction` of the values do not exceed.
  std::int64_t quantile(double fraction) const;
  // How many values exceed `threshold`.
  std::uint64_t count_above(std::int64_t threshold) const;
  // How many values lie in each of `bins` parts from min() to max(), equal on a logarithmic scale.
  std::vector<std::uint64_t> log_histogram(std::size_t bins) const;

 private:
  void account(std::uint64_t count, double weight, double total, std::int64_t min,
               std::int64_t max);
  void store(std::int64_t value, double weight);
  void count_in_bucket(int bucket, double weight);

  std::uint64_t count_ = 0;
  double weight_ = 0;
  double total_ = 0;
  std::int64_t min_ = 0;
  std::int64_t max_ = 0;
  // Only one of the two is in use, depending on the count.
  std::vector<std::pair<std::int64_t, double>> exact_;
  std::vector<double> buckets_;
  int first_bucket_ = 0;
};

}  // namespace clwitness
