#include "tools/clock/clock_model.h"

#include <gtest/gtest.h>

#include "tools/clock/offset_history.h"
#include "tools/clock/rate.h"
#include "tools/clock/track.h"

namespace clwitness {
namespace {

constexpr std::int64_t kMs = 1'000'000;
constexpr std::int64_t kSecond = 1000 * kMs;

// A reading taken in the microsecond after `time`.
Stamp stamp_at(HostTime time, DeviceTime value, CommandId command = 0) {
  return {.value = value, .earliest = time, .latest = time + 1000, .command = command};
}

// One launch a millisecond, on a clock that counts `scale` nanoseconds at a time.
std::vector<CommandTimes> launches(double scale) {
  std::vector<CommandTimes> commands(200);
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const HostTime entered = static_cast<HostTime>(i) * kMs;
    commands[i] = {.entered = entered,
                   .returned = entered + 2000,
                   .done = entered + kMs / 2,
                   .id = i,
                   .usable = kEveryCounter};
    for (const Counter counter : kAllCounters) {
      const HostTime time = entered + 1000 + HostTime{counter} * 100'000;
      commands[i].values[counter] = 1'000'000 + static_cast<DeviceTime>(time / scale);
    }
  }
  return commands;
}

class Clock : public testing::Test {
 protected:
  SystemClocks system_;
  ClockModel clock_{1, 0, system_};
};

TEST_F(Clock, GrantsOnePercentOfDriftEitherWay) {
  const Stamp first = stamp_at(0, 5 * kSecond);
  for (const int sign : {-1, 1}) {
    EXPECT_FALSE(clock_.conflict(first, stamp_at(kSecond, 6 * kSecond + sign * 9 * kMs)));
    EXPECT_TRUE(clock_.conflict(first, stamp_at(kSecond, 6 * kSecond + sign * 11 * kMs)));
  }
}

TEST_F(Clock, CountsAcrossTheEndOfSixtyFourBits) {
  EXPECT_FALSE(clock_.conflict(stamp_at(0, -DeviceTime{kMs}), stamp_at(2 * kMs, kMs)));
}

TEST_F(Clock, GrantsATickToEachReading) {
  const ClockModel coarse(kMs, 0, system_);
  EXPECT_FALSE(coarse.conflict(stamp_at(0, 0), stamp_at(0, 2 * kMs)));
  EXPECT_TRUE(coarse.conflict(stamp_at(0, 0), stamp_at(0, 3 * kMs)));
}

TEST_F(Clock, AWindowWithNoEndBoundsNothingAbove) {
  const Stamp open{.value = 99 * kSecond, .earliest = kMs};
  EXPECT_FALSE(clock_.conflict(stamp_at(0, 0), open));
}

TEST_F(Clock, ATrackRemembersTheNarrowWindowBehindWideOnes) {
  Track track;
  track.add(stamp_at(0, 0), clock_);
  track.add({.value = kMs, .earliest = 0, .latest = kSecond}, clock_);
  EXPECT_FALSE(track.conflict(stamp_at(2 * kMs, 2 * kMs), clock_));
  EXPECT_TRUE(track.conflict(stamp_at(9 * kMs, 2 * kMs), clock_));
}

TEST_F(Clock, NamesAWrapAndNoJumpOfAnotherSize) {
  const auto name_of = [&](std::int64_t jump) {
    const auto conflict =
        clock_.conflict(stamp_at(0, 99 * kSecond, 0), stamp_at(kMs, 99 * kSecond + kMs + jump, 1));
    return conflict ? wrap_name(jump_size(*conflict, clock_), clock_) : "no conflict";
  };
  EXPECT_EQ(name_of(-(std::int64_t{1} << 32)), "2^32");
  EXPECT_EQ(name_of(-4 * kSecond), "");
}

TEST_F(Clock, FitsARateThatHoldsTheTruth) {
  const RateFit fit = fit_rate(stamps_to_fit(launches(1.0003)), 1).value_or(RateFit{});
  EXPECT_TRUE(fit.straight);
  EXPECT_LE(fit.interval.low, 1.0003);
  EXPECT_GE(fit.interval.high, 1.0003);
  EXPECT_LT(fit.interval.high - fit.interval.low, 1e-4);
}

TEST_F(Clock, NamesAWrongUnit) {
  EXPECT_EQ(find_wrong_rate(launches(125.0 / 3), clock_).value_or(WrongRate{}).factor_name,
            "125/3");
  EXPECT_FALSE(find_wrong_rate(launches(1), clock_));
}

TEST_F(Clock, TakesNoJumpForAWrongUnit) {
  std::vector<CommandTimes> commands = launches(1);
  for (CommandTimes& command : std::span(commands).subspan(100)) {
    for (DeviceTime& value : command.values) value += 70 * kMs;
  }
  EXPECT_EQ(count_breaks(commands, clock_), 1);
  EXPECT_FALSE(find_wrong_rate(commands, clock_));
}

}  // namespace
}  // namespace clwitness
