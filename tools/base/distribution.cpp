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

void Distribution::add(std::int64_t value) {
  account(1, static_cast<double>(value), value, value);
  store(value);
}

void Distribution::merge(const Distribution& other) {
  if (other.empty()) return;
  account(other.count_, other.total_, other.min_, other.max_);
  for (const std::int64_t value : other.exact_) store(value);
  int bucket = other.first_bucket_;
  for (const std::uint64_t count : other.buckets_) count_in_bucket(bucket++, count);
}

std::int64_t Distribution::quantile(double fraction) const {
  if (empty()) return 0;
  // The slack keeps 0.07 * 100, which rounds to just over 7, at rank 7.
  const double position = std::ceil(fraction * static_cast<double>(count_) - 1e-9);
  const auto rank = std::min(static_cast<std::uint64_t>(std::max(position, 1.0)), count_);
  if (rank == 1) return min_;
  if (rank == count_) return max_;
  if (count_ <= kExactLimit) {
    std::vector<std::int64_t> values = exact_;
    const auto nth = values.begin() + static_cast<std::ptrdiff_t>(rank - 1);
    std::nth_element(values.begin(), nth, values.end());
    return *nth;
  }
  std::size_t index = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank;) seen += buckets_[++index];
  return std::clamp(middle_of_bucket(first_bucket_ + static_cast<int>(index)), min_, max_);
}

std::uint64_t Distribution::count_above(std::int64_t threshold) const {
  std::uint64_t above = 0;
  for (const std::int64_t value : exact_) above += value > threshold;
  int bucket = first_bucket_;
  for (const std::uint64_t count : buckets_) {
    if (middle_of_bucket(bucket++) > threshold) above += count;
  }
  return above;
}

std::vector<std::uint64_t> Distribution::log_histogram(std::size_t bins) const {
  const auto low = static_cast<double>(std::max<std::int64_t>(min_, 1));
  const double ratio = std::max(static_cast<double>(max_) / low, 1.0);
  std::vector<std::uint64_t> counts;
  std::uint64_t left = count_;
  for (std::size_t bin = 1; bin < bins; ++bin) {
    const double top = low * std::pow(ratio, static_cast<double>(bin) / static_cast<double>(bins));
    const std::uint64_t above = ratio > 1 ? count_above(nearest_integer(top)) : 0;
    counts.push_back(std::exchange(left, above) - above);
  }
  counts.push_back(left);
  return counts;
}

void Distribution::account(std::uint64_t count, double total, std::int64_t min, std::int64_t max) {
  min_ = empty() ? min : std::min(min_, min);
  max_ = empty() ? max : std::max(max_, max);
  count_ += count;
  total_ += total;
  if (count_ > kExactLimit && !exact_.empty()) {
    for (const std::int64_t value : std::exchange(exact_, {})) store(value);
  }
}

void Distribution::store(std::int64_t value) {
  if (count_ <= kExactLimit) {
    exact_.push_back(value);
  } else {
    count_in_bucket(bucket_of(value), 1);
  }
}

void Distribution::count_in_bucket(int bucket, std::uint64_t count) {
  if (buckets_.empty()) first_bucket_ = bucket;
  if (bucket < first_bucket_) {
    buckets_.insert(buckets_.begin(), first_bucket_ - bucket, 0);
    first_bucket_ = bucket;
  }
  const auto index = static_cast<std::size_t>(bucket - first_bucket_);
  if (index >= buckets_.size()) buckets_.resize(index + 1);
  buckets_[index] += count;
}

}  // namespace clwitness
