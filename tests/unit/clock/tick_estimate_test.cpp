#include "tools/clock/tick_estimate.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace clwitness {
namespace {

// Of readings that lie up to `most_ticks` apart.
TickEstimate estimate_for(double tick, unsigned most_ticks, int readings = 64) {
  std::mt19937 random(most_ticks);
  RecentReadings recent;
  double ticks = 1e6;
  for (int i = 0; i < readings; ++i) {
    ticks += static_cast<double>(random() % (most_ticks + 1));
    recent.add(static_cast<std::uint64_t>(std::floor(ticks * tick)));
  }
  return recent.estimate();
}

TEST(TickEstimate, FindsAWholeTick) {
  for (const unsigned most_ticks : {20, 1'000'000}) {
    const TickEstimate estimate = estimate_for(1000, most_ticks);
    EXPECT_TRUE(estimate.confirmed);
    EXPECT_EQ(estimate.tick, 1000);
  }
}

TEST(TickEstimate, FindsAFractionalTick) {
  const TickEstimate estimate = estimate_for(250.0 / 3, 30);
  EXPECT_TRUE(estimate.confirmed);
  EXPECT_NEAR(estimate.tick, 83, 1);
}

TEST(TickEstimate, ConfirmsNoneForAFineClockOrAFewReadings) {
  EXPECT_FALSE(estimate_for(1, 1'000'000).confirmed);
  EXPECT_FALSE(estimate_for(1000, 20, 3).confirmed);
}

TEST(TickEstimate, AStoppedClockHasNone) { EXPECT_EQ(estimate_for(1000, 0).tick, 0); }

}  // namespace
}  // namespace clwitness
