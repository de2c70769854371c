#include "layer/core/budget.h"

#include <gtest/gtest.h>

#include "layer/core/event_cost.h"
#include "layer/core/sampler.h"

namespace clwitness::layer {
namespace {

struct Spending {
  double overhead = 0;  // over the time that the calls take bare
  double recorded = 0;  // the share of the calls
};

// A minute of calls that take `call` each, and `cost` more when they are recorded.
Spending spend(std::uint32_t millionths, HostTime call, HostTime cost) {
  Budget budget(millionths);
  const HostTime start = 1000 * kMillisecond;
  const std::uint64_t calls = 60'000 * kMillisecond / call;
  std::uint64_t recorded = 0;
  HostTime now = start;
  for (std::uint64_t i = 0; i < calls; ++i) {
    const bool boundary = i % 10 == 0;
    if (budget.should_pause(now, boundary)) budget.pause(now);
    if (budget.should_resume(now, boundary)) budget.resume(now);
    now += call;
    if (budget.in_gap()) continue;
    budget.charge(now += cost, cost);
    ++recorded;
  }
  return {static_cast<double>(recorded * cost) / static_cast<double>(calls * call),
          static_cast<double>(recorded) / static_cast<double>(calls)};
}

TEST(Budget, RecordsEverythingThatIsCheap) {
  EXPECT_EQ(spend(20'000, kMillisecond, 10'000).recorded, 1);
}

TEST(Budget, KeepsWithinItsShareAndUsesMuchOfIt) {
  const Spending spending = spend(20'000, 100'000, 100'000);
  EXPECT_LT(spending.overhead, 0.02);
  EXPECT_GT(spending.overhead, 0.005);
}

TEST(Budget, OfZeroStillRecordsNowAndThen) {
  const Spending spending = spend(0, 100'000, 10'000);
  EXPECT_GT(spending.recorded, 0);
  EXPECT_LT(spending.overhead, 0.002);
}

TEST(Budget, ForgivesOneLongStall) {
  Budget budget(20'000);
  budget.charge(5000 * kMillisecond, 4000 * kMillisecond);
  EXPECT_FALSE(budget.should_pause(5000 * kMillisecond, true));
}

TEST(EventCost, IsTheDifferenceOfTheFastestCalls) {
  EventCost cost;
  for (const HostTime duration : {900, 700, 50'000}) cost.note_call(true, duration);
  EXPECT_EQ(cost.estimate(true), 700);
  cost.note_call(false, 500);
  EXPECT_EQ(cost.estimate(true), 200);
  EXPECT_EQ(cost.estimate(false), EventCost::kOnSeparateDevice);
}

TEST(Sampler, FallsInStepWithNoLoopAndMeetsARareKind) {
  Sampler sampler(32, 1);
  std::array<int, 32> chosen = {};
  for (int i = 0; i < 320'000; ++i) chosen[i % 32] += sampler.choose(1) ? 1 : 0;
  for (const int count : chosen) EXPECT_NEAR(count, 10'000 / 32.0, 70);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(sampler.choose(2));
}

}  // namespace
}  // namespace clwitness::layer
