#include "layer/core/budget.h"

#include <gtest/gtest.h>

#include "layer/core/cost_meter.h"
#include "layer/core/sampler.h"

namespace clwitness::layer {
namespace {

constexpr std::uint32_t kDefault = 50'000;

// Threads that take turns to launch batches of 100, on a clock of their own.
class Program {
 public:
  explicit Program(std::uint32_t millionths) : budget_(millionths) {}

  // Each launch takes `launch` bare, and `costs` more.
  void run(int batches, HostTime launch, Costs costs, HostTime threads = 1) {
    for (int batch = 0; batch < batches; ++batch) {
      sampler_.begin_cluster(
          budget_.plan(now_, {0, 100 * costs.host_times, 100 * costs.added_events}));
      double cost = 0;
      for (int i = 0; i < 100; ++i) {
        const Choice choice = sampler_.choose(1, false);
        cost +=
            (choice.recorded ? costs.host_times : 0) + (choice.gets_event ? costs.added_events : 0);
        recorded += choice.recorded ? 1 : 0;
        timed += choice.gets_event ? 1 : 0;
        by_odds += choice.gets_event ? 1 + choice.odds / 16.0 : 0;
      }
      added += cost;
      now_ += 100 * launch / threads + static_cast<HostTime>(cost);
      budget_.charge(now_, cost, 100 * launch);
    }
  }
  void idle(HostTime time) { now_ += time; }

  double added = 0;
  int recorded = 0;
  int timed = 0;
  double by_odds = 0;  // the launches that the timed ones say there were

 private:
  Budget budget_;
  Sampler sampler_{1, 1};
  HostTime now_ = 1000 * kMillisecond;
};

constexpr Costs kGpu = {.host_times = 100, .added_events = 8000};

TEST(Budget, TimesShortProgramsAndLongKernelsInFull) {
  Program program(kDefault);
  program.run(9, 4000, kGpu);
  program.run(1000, 300'000, kGpu);
  EXPECT_EQ(program.timed, 100'900);
}

TEST(Budget, KeepsWithinItsShareAndGivesUpEventsFirst) {
  Program program(kDefault);
  program.run(10'000, 4000, kGpu);
  EXPECT_LT(program.added, 0.05 * 4e9);
  EXPECT_GT(program.added, 0.03 * 4e9);
  EXPECT_GT(program.recorded, 800'000);
  EXPECT_LT(program.timed, 20'000);
}

TEST(Budget, IsSharedByThreads) {
  Program program(kDefault);
  program.run(80'000, 4000, kGpu, 8);
  EXPECT_LT(program.added, 0.05 * 4e9);
}

TEST(Budget, DoesNotSaveUpIdleTime) {
  Program program(kDefault);
  program.run(1, 4000, kGpu);
  program.idle(3'600'000 * kMillisecond);
  program.run(200, 4000, kGpu);
  EXPECT_LT(program.added, 10 * kMillisecond + 0.05 * (80e6 + program.added));
}

TEST(Budget, TimesAKernelFromTheBatchAfterItSlowsDown) {
  Program program(kDefault);
  program.run(10'000, 100, kGpu);
  const int before = program.timed;
  program.run(10, 2 * kMillisecond, kGpu);
  EXPECT_GE(program.timed - before, 900);
}

TEST(Budget, GivesOddsThatAddUpToAllLaunches) {
  Program program(kDefault);
  program.run(30'000, 20'000, kGpu);
  EXPECT_NEAR(program.by_odds, 3e6, 0.05 * 3e6);
}

TEST(Budget, KeepsTheProgramsOwnEventsLongest) {
  Budget budget(kDefault);
  const Costs costs = {.own_events = 200'000, .host_times = 50'000, .added_events = 500'000};
  budget.charge(kMillisecond, 10 * kMillisecond, 0);
  const Chances chances = budget.plan(kMillisecond, costs);
  EXPECT_GT(chances.own_events, chances.host_times);
  EXPECT_EQ(chances.host_times, chances.added_events);
  EXPECT_GT(chances.added_events, 0);
}

TEST(Budget, OfZeroStillRecordsNowAndThen) {
  Program program(0);
  program.run(10'000, 10'000, {.host_times = 1000});
  EXPECT_GT(program.recorded, 1000);
  EXPECT_LT(program.added, 0.002 * 1e10);
}

TEST(CostMeter, TakesTheSlowerOfHostAndDeviceAndIgnoresAStall) {
  CostMeter meter;
  for (const HostTime call : {300'000'000, 900, 900, 50'000, 900, 900, 900, 900}) {
    meter.returning.with_event.note(call);
  }
  EXPECT_EQ(meter.added_event(), 450);
  for (int i = 0; i < 8; ++i) meter.returning.plain.note(700);
  EXPECT_EQ(meter.added_event(), 200);
  meter.on_device.note(1400);
  meter.collecting.note(100);
  EXPECT_EQ(meter.added_event(), 1500);
}

TEST(Sampler, FallsInStepWithNoLoopAndMeetsARareKind) {
  Sampler sampler(32, 1);
  std::array<int, 32> chosen = {};
  for (int i = 0; i < 320'000; ++i) chosen[i % 32] += sampler.choose(1, false).gets_event ? 1 : 0;
  for (const int count : chosen) EXPECT_NEAR(count, 10'000 / 32.0, 70);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(sampler.choose(2, false).gets_event);
}

}  // namespace
}  // namespace clwitness::layer
