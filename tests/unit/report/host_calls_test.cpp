#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "tests/unit/report/scenario.h"
#include "tools/report/back_pressure.h"

namespace clwitness {
namespace {

class Splitting : public testing::Test {
 protected:
  void enqueue(const Plan& plan) { scenario.enqueue(plan); }

  CallSplit read(Plan plan) {
    plan.blocking = true;
    const CommandId id = scenario.enqueue(plan);
    return scenario.trace().split(scenario.trace().enqueue_call(id));
  }

  CallSplit finish(HostTime entered, HostTime returned) {
    const HostCall call = scenario.finish(entered, returned);
    return scenario.trace().split(call);
  }

  Scenario scenario;
};

// Waiting, own, driver and unknown, in microseconds.
std::vector<double> parts_of(const CallSplit& split) {
  const TimeParts& parts = split.parts;
  return {parts.waiting / kMicro, parts.own / kMicro, parts.driver / kMicro,
          parts.unknown / kMicro};
}

TEST_F(Splitting, NamesTheKernelsThatABlockingReadWaitedFor) {
  enqueue({"slow", 0, 5, 10, 900, 1000});
  enqueue({"fast", 6, 9, 902, 910, 1000});
  const CallSplit split = read({"", 100, 1000, 915, 990, 1000});
  EXPECT_EQ(parts_of(split), (std::vector<double>{808, 75, 17, 0}));
  ASSERT_EQ(split.causes.size(), 2);
  const auto& [kind, cause] = *split.causes.begin();
  EXPECT_EQ(scenario.trace().phrases[kind], "kernel `slow`");
  EXPECT_EQ(cause.time, 800 * kMicro);
}

TEST_F(Splitting, DoesNotBlameAKernelThatMerelyRanMeanwhile) {
  enqueue({"bystander", 0, 5, 10, 5000, 6000, 2});
  EXPECT_EQ(parts_of(read({"", 100, 1000, 915, 990, 1000})), (std::vector<double>{0, 75, 825, 0}));
}

TEST_F(Splitting, BlamesAKernelOfAnotherQueueThatHeldTheDevice) {
  enqueue({"hog", 0, 5, 10, 910, 6000, 2});
  EXPECT_EQ(parts_of(read({"", 100, 1000, 915, 990, 1000})), (std::vector<double>{810, 75, 15, 0}));
}

TEST_F(Splitting, FollowsAWaitListOntoAnotherQueue) {
  enqueue({"first", 0, 5, 10, 300, 1000, 2});
  enqueue({"second", 6, 9, 300, 500, 1000, 2});
  enqueue({"unrelated", 10, 12, 500, 5000, 6000, 2});
  const CallSplit split = read({"", 100, 1000, 915, 990, 1000, 1, true, true, {{2}}});
  EXPECT_EQ(parts_of(split), (std::vector<double>{400, 75, 425, 0}));
}

TEST_F(Splitting, CountsSideBySideCommandsOnce) {
  enqueue({"late", 0, 1, 400, 900, 1000, 1, false, false});
  enqueue({"early", 2, 3, 10, 600, 1000, 1, false, false});
  EXPECT_EQ(parts_of(finish(100, 1000)), (std::vector<double>{800, 0, 100, 0}));
}

TEST_F(Splitting, DoesNotBlameTheDriverWhenCountersAreMissing) {
  enqueue({"untimed", 0, 5, -1, -1, 1000});
  const CallSplit split = read({"", 100, 1000, 915, 990, 1000});
  EXPECT_EQ(parts_of(split), (std::vector<double>{0, 75, 10, 815}));
}

TEST_F(Splitting, AccountsForALongBacklog) {
  for (HostTime i = 0; i < 70'000; ++i)
    enqueue({"k", i, i, 70'000 + 10 * i, 70'010 + 10 * i, 770'001});
  EXPECT_EQ(parts_of(finish(70'000, 770'001)), (std::vector<double>{700'000, 0, 1, 0}));
}

TEST(HostStall, IsNotTimeInTheDriver) {
  for (const bool in_driver : {false, true}) {
    Scenario scenario;
    for (HostTime now = 10; now < 100'000; now += 10'000) {
      scenario.enqueue({"k", now, now + 1, now + 2, now + 4000, now + 4001});
      scenario.finish(now + 1, now + 4001);
      if (in_driver) scenario.release_buffer(now + 4002, now + 9999);
    }
    EXPECT_EQ(std::ranges::count(scenario.trace().diagnoses.shown(), "host-stall", &Diagnosis::id),
              in_driver ? 0 : 1);
  }
}

TEST(BackPressure, IsSeenInAQueueThatPushesBackWhenFull) {
  Scenario scenario;
  HostTime now = 0;
  for (HostTime i = 0; i < 30; ++i) {
    const HostTime entered = std::exchange(now, i < 8 ? now + 1 : (i - 7) * 1000 + 2);
    scenario.enqueue({"k", entered, now, i * 1000, (i + 1) * 1000});
  }
  BackPressure pressure;
  pressure.add(scenario.trace());
  EXPECT_EQ(pressure.calls, 22);
  EXPECT_EQ(pressure.depth, 8);
}

TEST(BackPressure, IsNotSeenInAPreemptedThread) {
  Scenario scenario;
  HostTime now = 0;
  for (HostTime i = 0; i < 1000; ++i) {
    const HostTime entered = std::exchange(now, now + (i % 100 == 50 ? 3000 : 1));
    scenario.enqueue({"k", entered, now, i * 100, (i + 1) * 100});
  }
  BackPressure pressure;
  pressure.add(scenario.trace());
  EXPECT_EQ(pressure.calls, 0);
}

TEST_F(Splitting, TakesASlowCallOnABusyDeviceForNoWait) {
  enqueue({"k", 0, 1, 2, 9000});
  const CommandId id = scenario.enqueue({"k", 5, 5000, 9000, 9100});
  EXPECT_FALSE(scenario.trace().blocks(scenario.trace().enqueue_call(id)));
}

}  // namespace
}  // namespace clwitness
