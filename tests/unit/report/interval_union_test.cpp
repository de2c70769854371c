#include "tools/report/interval_union.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace clwitness {
namespace {

TEST(IntervalUnion, EqualsCountingEachMoment) {
  std::mt19937 random(1);
  std::vector<bool> covered(2'000'100);
  IntervalUnion intervals;
  for (HostTime step = 0; step < 200'000; ++step) {
    const HostTime start = std::max<HostTime>(step * 10 - random() % 500, 0);
    const HostTime end = start + static_cast<HostTime>(random() % 12);
    intervals.add(start, end);
    std::fill(covered.begin() + start, covered.begin() + end, true);
  }
  EXPECT_EQ(intervals.covered(), std::count(covered.begin(), covered.end(), true));
}

TEST(IntervalUnion, TakesALongIntervalThatComesLate) {
  IntervalUnion intervals;
  for (HostTime step = 100; step < 200'000; ++step) intervals.add(step * 10, step * 10 + 3);
  intervals.add(0, 10);
  EXPECT_EQ(intervals.covered(), 199'900 * 3 + 10);
  intervals.add(-50, 3'000'000);
  EXPECT_EQ(intervals.covered(), 3'000'050);
}

}  // namespace
}  // namespace clwitness
