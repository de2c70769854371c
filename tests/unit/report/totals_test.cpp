#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "tests/unit/report/scenario.h"
#include "tools/report/command_table.h"
#include "tools/report/latency.h"
#include "tools/report/processes.h"
#include "tools/report/timeline.h"
#include "tools/report/wall_time.h"

namespace clwitness {
namespace {

TEST(CommandTable, CountsTheSharedHostWindowOfABatchOnce) {
  Scenario scenario;
  CommandTableBuilder builder;
  for (HostTime i = 0; i < 100; ++i) builder.add(scenario.row({"k", i, i, -1, -1, 5000}));
  const KindStatistics statistics = builder.table(scenario.kinds).begin()->second.all;
  EXPECT_TRUE(statistics.believed.each.empty());
  EXPECT_EQ(statistics.discredited.total, 5000 * kMicro);
}

TEST(CommandTable, StaysBoundedUnderEndlessKernelNames) {
  Scenario scenario;
  CommandTableBuilder builder;
  for (int i = 0; i < 5000; ++i) builder.add(scenario.row({std::to_string(i), 0, 1, 2, 3, 4}));
  const CommandTable table = builder.table(scenario.kinds);
  EXPECT_EQ(table.size(), kMaxKinds + 1);
  EXPECT_EQ(table.at({0, kNdRangeKernel, kOtherKernels}).all.count, 5000 - kMaxKinds);
}

TEST(WallTime, SeparatesBusyTimeFromOverlapAndFromTheUnknown) {
  Scenario scenario;
  const TraceInfo info;
  WallTimeBuilder builder(info);
  builder.add(scenario.row({"left", 0, 1, 100, 600, 700, 1}));
  builder.add(scenario.row({"right", 2, 3, 400, 650, 700, 2}));
  builder.add_blocked(10 * kMicro, 700 * kMicro);
  builder.add_blocked(600 * kMicro, 710 * kMicro);
  builder.add(scenario.row({"untimed", 800, 801, -1, -1, 1000}));
  const WallTime wall = builder.result();
  const DeviceWallTime& device = wall.devices.at(0);
  EXPECT_EQ(device.wall, 1000 * kMicro);
  EXPECT_EQ(device.busy, 550 * kMicro);
  EXPECT_EQ(device.overlap(), 200 * kMicro);
  EXPECT_EQ(device.busy_at_most, 750 * kMicro);
  EXPECT_EQ(wall.host_blocked, 700 * kMicro);
}

TEST(Latency, TakesTheWakeUpOnlyFromAHostThatWasWaitingForThatLaunch) {
  Scenario scenario;
  LatencyBuilder builder;
  builder.add(scenario.row({"awaited", 0, 1, 10, 20, 27}), kNoTime, false);
  builder.add(Scenario::finish(2, 27));
  builder.add(scenario.row({"awaited late", 100, 101, 110, 120, 501}), kNoTime, false);
  builder.add(Scenario::finish(500, 501));
  builder.add(scenario.row({"first of two", 600, 601, 610, 620, 909}), kNoTime, false);
  builder.add(scenario.row({"second of two", 602, 603, 620, 900, 909}), 620 * kMicro, false);
  builder.add(Scenario::finish(604, 909));
  const DeviceLatency latency = builder.result().at(0);
  EXPECT_EQ(latency.idle.spans[kCompleteToAwake].total(), 7 * kMicro);
  EXPECT_EQ(latency.all.spans[kCompleteToAwake].total(), 16 * kMicro);
  EXPECT_EQ(latency.idle.spans[kRoundTrip].total(), (27 + 401) * kMicro);
  EXPECT_EQ(latency.idle.spans[kQueuedToStart].total(), 30 * kMicro);
}

TEST(Processes, KeepsTheStragglerAmongThousands) {
  Processes processes;
  for (std::uint32_t rank = 0; rank < 3000; ++rank) {
    processes.add({.file = std::to_string(rank),
                   .rank = rank,
                   .commands = 10,
                   .wall = 1e9,
                   .busy = rank == 7 ? 3e8 : 1e8 + rank});
  }
  EXPECT_EQ(processes.listed().size(), 256);
  EXPECT_EQ(processes.straggler().value_or(Straggler()).process.rank, 7);
  EXPECT_EQ(processes.most_telling().rank, 7);
}

TEST(Timeline, MergesShortCommandsAndLosesNone) {
  Scenario scenario;
  FileVerdict file;
  file.info.devices.resize(1);
  TimelineBuilder builder(file, scenario.kinds);
  HostTime now = 0;
  for (int i = 0; i < 120'000; ++i) {
    const HostTime entered = std::exchange(now, now + (i == 60'000 ? 5000 : 10));
    builder.add(scenario.row({"k", entered, entered + 1, entered + 2, now - 2, now}), false);
  }
  const Timeline timeline = builder.result();
  const std::vector<Slice>& slices = timeline.lanes.at(1).slices;
  std::uint64_t commands = 0;
  for (const Slice& slice : slices) commands += slice.count;
  EXPECT_EQ(commands, 120'000);
  EXPECT_LT(slices.size(), 75'000);
  EXPECT_EQ(std::ranges::count(slices, 60'000, &Slice::command), 1);
}

}  // namespace
}  // namespace clwitness
