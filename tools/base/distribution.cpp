#include "tools/base/distribution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace clwitness {
namespace {

// Each power of two is cut into 2^kBucketBits buckets. Negative values mirror the positive ones.
constexpr int kBucketBits = 7;

int bucket_of(std::int64_t value) {
  if (value < 0) return -bucket_of(-std::max(value, -std::numeric_limits<std::int64_t>::max()));
  const int width = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value)));
  const int shift = std::max(width - kBucketBits - 1, 0);
  return (shift << kBucketBits) + static_cast<int>(value >> shift);
}

std::int64_t middle_of_bucket(int bucket) {
  if (bucket < 0) return -middle_of_bucket(-bucket);
  const int shift = std::max((bucket >> kBucketBits) - 1, 0);
  const std::int64_t leading_bits = bucket - (shift << kBucketBits);
  return (leading_bits << shift) + (std::int64_t{1} << shift) / 2;
}

}  // namespace

std::int64_t nearest_integer(double value) { return std::llround(std::clamp(value, -9e18, 9e18)); }

void Distribution::add(std::int64_t value, double weight) {
  account(1, weight, static_cast<double>(value), value, value);
  store(value, weight);
}

void Distribution::merge(const Distribution& other) {
  if (other.empty()) return;
  account(other.count_, other.weight_, other.total_, other.min_, other.max_);
  for (const auto& [value, weight] : other.exact_) store(value, weight);
  int bucket = other.first_bucket_;
  for (const double weight : other.buckets_) count_in_bucket(bucket++, weight);
}

std::int64_t Distribution::quantile(double fraction) const {
  // The slack keeps 0.07 * 100, which rounds to just over 7, at rank 7.
  double rank = fraction * weight_ - 1e-9;
  if (rank <= 1) return min_;
  if (rank > weight_ - 1) return max_;
  std::vector sorted = exact_;
  std::ranges::sort(sorted);
  for (const auto& [value, weight] : sorted) {
    if ((rank -= weight) <= 0) return value;
  }
  int bucket = first_bucket_;
  for (const double weight : buckets_) {
    if ((rank -= weight) <= 0) return std::clamp(middle_of_bucket(bucket), min_, max_);
    ++bucket;
  }
  return max_;
}

std::uint64_t Distribution::count_above(std::int64_t threshold) const {
  double above = 0;
  for (const auto& [value, weight] : exact_) above += value > threshold ? weight : 0;
  int bucket = first_bucket_;
  for (const double weight : buckets_) above += middle_of_bucket(bucket++) > threshold ? weight : 0;
  return nearest_integer(above);
}

std::vector<std::uint64_t> Distribution::log_histogram(std::size_t bins) const {
  const auto low = static_cast<double>(std::max<std::int64_t>(min_, 1));
  const double ratio = std::max(static_cast<double>(max_) / low, 1.0);
  std::vector<std::uint64_t> counts;
  std::uint64_t left = count_above(INT64_MIN);
  for (std::size_t bin = 1; bin < bins; ++bin) {
    const double top = low * std::pow(ratio, static_cast<double>(bin) / static_cast<double>(bins));
    const std::uint64_t above = ratio > 1 ? count_above(nearest_integer(top)) : 0;
    counts.push_back(std::exchange(left, above) - above);
  }
  counts.push_back(left);
  return counts;
}

void Distribution::account(std::uint64_t count, double weight, double total, std::int64_t min,
                           std::int64_t max) {
  min_ = empty() ? min : std::min(min_, min);
  max_ = empty() ? max : std::max(max_, max);
  count_ += count;
  weight_ += weight;
  total_ += total;
  if (count_ > kExactLimit && !exact_.empty()) {
    for (const auto& [value, its_weight] : std::exchange(exact_, {})) store(value, its_weight);
  }
}

void Distribution::store(std::int64_t value, double weight) {
  if (count_ <= kExactLimit) {
    exact_.emplace_back(value, weight);
  } else {
    count_in_bucket(bucket_of(value), weight);
  }
}

void Distribution::count_in_bucket(int bucket, double weight) {
  if (buckets_.empty()) first_bucket_ = bucket;
  if (bucket < first_bucket_) {
    buckets_.insert(buckets_.begin(), first_bucket_ - bucket, 0);
    first_bucket_ = bucket;
  }
  const auto index = static_cast<std::size_t>(bucket - first_bucket_);
  if (index >= buckets_.size()) buckets_.resize(index + 1);
  buckets_[index] += weight;
}

}  // namespace clwitness
