#include "tools/clock/system_clocks.h"

#include <gtest/gtest.h>

namespace clwitness {
namespace {

constexpr std::int64_t kOneSecond = 1'000'000'000;
constexpr std::uint64_t kSince1970 = 1'700'000'000ULL * kOneSecond;

// A snapshot a second, for ten seconds. Something may happen between the fourth and the fifth.
SystemClocks clocks_with(std::int64_t step, std::int64_t suspend) {
  SystemClocks clocks;
  for (HostTime time = 0; time < 10 * kOneSecond; time += kOneSecond) {
    const bool after = time > 3 * kOneSecond;
    const std::uint64_t boot = time + (after ? suspend : 0);
    clocks.add({time, time + 100, static_cast<std::uint64_t>(time), boot,
                kSince1970 + boot + (after ? step : 0)});
  }
  return clocks;
}

TEST(SystemClocks, CalmOnesExcuseNothing) {
  EXPECT_EQ(clocks_with(0, 0).allowance(kNoTime, kNoTime), 0);
}

TEST(SystemClocks, AStepExcusesItsOwnSizeAtItsOwnTime) {
  const SystemClocks clocks = clocks_with(-5 * kOneSecond, 0);
  EXPECT_NEAR(clocks.allowance(kOneSecond, 8 * kOneSecond), 5 * kOneSecond, 2000);
  EXPECT_EQ(clocks.allowance(0, 2 * kOneSecond), 0);
  EXPECT_EQ(clocks.allowance(5 * kOneSecond, kNoTime), 0);
}

TEST(SystemClocks, ASuspendExcusesAnything) {
  EXPECT_EQ(clocks_with(0, kOneSecond).allowance(0, 5 * kOneSecond), SystemClocks::kAnyAmount);
}

TEST(SystemClocks, AnythingMayHappenWhereSnapshotsAreMissing) {
  SystemClocks clocks = clocks_with(0, 0);
  clocks.leave_open();
  EXPECT_EQ(clocks.allowance(kOneSecond, 8 * kOneSecond), 0);
  EXPECT_EQ(clocks.allowance(kOneSecond, 11 * kOneSecond), SystemClocks::kAnyAmount);
}

TEST(SystemClocks, KnowAReadingOfTheirOwn) {
  const auto reading = [](DeviceTime value) { return Stamp{value, kOneSecond, kOneSecond + 999}; };
  EXPECT_TRUE(clocks_with(0, 0).is_read_by(reading(kSince1970 + kOneSecond)));
  EXPECT_FALSE(clocks_with(0, 0).is_read_by(reading(kSince1970 / 2)));
}

}  // namespace
}  // namespace clwitness
