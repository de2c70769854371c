#include "tools/base/distribution.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace clwitness {
namespace {

std::vector<std::int64_t> spread_values(std::size_t count) {
  std::mt19937_64 random(count);
  std::vector<std::int64_t> values(count);
  for (std::int64_t& value : values) {
    const auto size = static_cast<std::int64_t>(random() >> (20 + random() % 44));
    value = random() % 8 == 0 ? -size : size;
  }
  return values;
}

Distribution distribution_of(const std::vector<std::int64_t>& values) {
  Distribution distribution;
  for (const std::int64_t value : values) distribution.add(value);
  return distribution;
}

TEST(Distribution, IsExactWhileSmall) {
  Distribution distribution;
  for (std::int64_t i = 100; i >= 1; --i) distribution.add(i * 1'000'003);
  EXPECT_EQ(distribution.count(), 100);
  EXPECT_EQ(distribution.total(), 5050.0 * 1'000'003);
  for (int percent = 1; percent <= 100; ++percent) {
    EXPECT_EQ(distribution.quantile(percent / 100.0), percent * 1'000'003);
  }
}

TEST(Distribution, StaysWithinItsStatedErrorWhenLarge) {
  std::vector<std::int64_t> values = spread_values(20'000);
  const Distribution distribution = distribution_of(values);
  std::ranges::sort(values);
  for (int percent = 1; percent <= 100; ++percent) {
    const auto truth = static_cast<double>(values[percent * 200 - 1]);
    EXPECT_NEAR(distribution.quantile(percent / 100.0), truth, std::abs(truth) * 0.004);
  }
  EXPECT_EQ(distribution.min(), values.front());
  EXPECT_EQ(distribution.max(), values.back());
}

TEST(Distribution, MergingEqualsAdding) {
  for (const std::size_t left : {0, 3, 300, 512, 5000}) {
    for (const std::size_t right : {0, 1, 301, 4000}) {
      Distribution merged = distribution_of(spread_values(left));
      Distribution added = merged;
      merged.merge(distribution_of(spread_values(right)));
      for (const std::int64_t value : spread_values(right)) added.add(value);
      EXPECT_EQ(merged.count(), added.count());
      for (const double fraction : {0.0, 0.1, 0.5, 0.95, 1.0}) {
        EXPECT_EQ(merged.quantile(fraction), added.quantile(fraction)) << left << " " << right;
      }
    }
  }
}

TEST(Distribution, TakesTheExtremeValues) {
  using Limits = std::numeric_limits<std::int64_t>;
  Distribution distribution;
  for (int i = 0; i < 1000; ++i) distribution.add(i % 2 == 0 ? Limits::min() : Limits::max());
  EXPECT_LT(distribution.quantile(0.25), Limits::min() / 100 * 99);
  EXPECT_GT(distribution.quantile(0.75), Limits::max() / 100 * 99);
}

}  // namespace
}  // namespace clwitness
