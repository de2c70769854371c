#include "tests/unit/check/scenario.h"
#include "tools/timing/timings.h"
#include "tools/verdict/merge.h"

namespace clwitness::test {
namespace {

TEST(Check, FindsOneBadCommandAmongAMillion) {
  constexpr CommandId kBad = 777'777;
  Scenario pattern;
  pattern.loop(1, 5 * kUs);
  Table table;
  table.info.devices = {pattern.device};
  Command command = pattern[0];
  command.shape = &table.intern(*command.shape);
  for (; command.id < 1'000'000; ++command.id) {
    const std::int64_t period = 60 * kUs + static_cast<std::int64_t>(command.id * 7919 % 1009);
    shift(command, {kQueued, kSubmit, kStart, kEnd, kComplete}, period);
    for (HostTime* time : {&command.entered, &command.returned, &command.seen_done})
      *time += period;
    const std::int64_t error = command.id == kBad ? 50 * kUs : 0;
    shift(command, {kEnd, kComplete}, error);
    table.add(command);
    shift(command, {kEnd, kComplete}, -error);
  }
  const FileVerdict verdict = JudgedTrace(std::move(table)).verdict();
  ASSERT_EQ(rules_of(verdict), std::vector<std::string>{"outside-host-window"});
  EXPECT_EQ(verdict.findings[0].commands, std::vector{kBad});
}

TEST(Check, OneCommandIsTooLittleEvidence) {
  Scenario run;
  run.loop(1, kMs);
  EXPECT_EQ(run.check().devices[0].verdict, Verdict::kInconclusive);
}

TEST(Check, ALateEndIsChargedToItsCommandAndNotToThoseBehindIt) {
  Scenario run;
  run.loop(10, kMs);
  run.enqueue(kWrite, kMs);
  run.enqueue(kBarrier, 0);
  for (int i = 0; i < 10; ++i) run.enqueue(kNdRangeKernel, kMs, 1, {10});
  run.finish();
  shift(run[10], {kEnd, kComplete}, 9 * kSecond);
  const FileVerdict verdict = run.check();
  ASSERT_EQ(rules_of(verdict), std::vector<std::string>{"outside-host-window"});
  EXPECT_EQ(verdict.findings[0].commands, std::vector<CommandId>{10});
  const TrustTable& trust = verdict.devices[0].trust;
  EXPECT_EQ(trust.at(kWrite)[kEnd].state, Trust::State::kBad);
  EXPECT_EQ(trust.at(kWrite)[kStart].state, Trust::State::kGood);
  EXPECT_EQ(trust.at(kNdRangeKernel)[kEnd].state, Trust::State::kGood);
}

TEST(Clock, IsDescribedByAnIntervalThatHoldsTheTruth) {
  Scenario run;
  run.device.resolution = 1000;
  run.loop(100, kMs, 100 * kMs);
  run.bend_clock([](HostTime time, DeviceTime value) { return (value + time / 10'000) / 32 * 32; });
  const ClockDescription clock = run.check().devices[0].clock;
  const RateInterval rate = clock.rate.value();
  EXPECT_LE(rate.low, 1 / 1.0001);
  EXPECT_GE(rate.high, 1 / 1.0001);
  EXPECT_LT(rate.high - rate.low, 2e-6);
  EXPECT_EQ(clock.tick, 32);
}

TEST(Clock, NamesTheSystemClockThatItReads) {
  Scenario run;
  run.snapshot();
  run.loop(20, kMs);
  run.snapshot();
  const ClockDescription clock = run.check().devices[0].clock;
  EXPECT_EQ(clock.follows, "CLOCK_REALTIME");
  EXPECT_TRUE(clock.follows_exactly);
}

TEST(Timing, CorrectsAWrongUnitAndBoundsADiscreditedDuration) {
  Scenario run;
  run.loop(40, kMs, kMs);
  const std::int64_t truth = device_gap(run[3].counters[kStart].value, run[3].counters[kEnd].value);
  const auto true_start = static_cast<HostTime>(run[3].counters[kStart].value - kEpoch);
  run.bend_clock([](HostTime time, DeviceTime) { return kEpoch + time * 3 / 125; });
  set_all(run[4], 0);
  const JudgedTrace trace(run.table());
  const Timings& timings = trace.timings();

  const Timing corrected = timings.of(3);
  EXPECT_EQ(corrected.basis, Timing::Basis::kCorrected);
  EXPECT_NEAR(corrected.duration, truth, 42);
  EXPECT_NEAR(timings.place(3).at[kStart], true_start, timings.place(3).alignment_error);

  const Timing bounded = timings.of(4);
  EXPECT_EQ(bounded.basis, Timing::Basis::kHostBound);
  EXPECT_EQ(bounded.duration, run[4].seen_done - run[4].entered);
  EXPECT_FALSE(is_known(timings.place(4).at[kStart]));
}

TEST(Merge, NamesTheRankThatDiffersAndHonoursIgnore) {
  for (const bool ignore : {false, true}) {
    VerdictMerger merger(ignore ? KnownFaults{{"counter-placeholder"}} : KnownFaults{});
    for (std::uint32_t rank = 0; rank < 4; ++rank) {
      Scenario run(rank);
      run.loop(10, kMs);
      if (rank == 2) set_all(run[5], 0);
      FileVerdict file = run.check();
      file.info.process = {.pid = 100 + rank, .host = "node", .rank = rank};
      merger.add(file);
    }
    const RunVerdict merged = merger.result();
    EXPECT_EQ(merged.verdict, ignore ? Verdict::kClean : Verdict::kFaulty);
    ASSERT_EQ(merged.devices.size(), 1);
    EXPECT_EQ(merged.devices[0].commands.timed, 40);
    EXPECT_EQ(merged.notes,
              std::vector<std::string>{
                  "On device, counter-placeholder shows only in rank 2 on node, of 4 processes."});
  }
}

}  // namespace
}  // namespace clwitness::test
