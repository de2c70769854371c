#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "tests/unit/report/scenario.h"
#include "tools/html/timeline.h"
#include "tools/report/processes.h"

namespace clwitness {
namespace {

// The first row whose `key` is `value`.
Json row_with(const Json& rows, const char* key, const char* value) {
  const auto row = std::ranges::find_if(rows, [&](const Json& one) { return one[key] == value; });
  return row != rows.end() ? *row : Json::object();
}

TEST(KernelTimes, CountTheSharedHostWindowOfABatchOnce) {
  Scenario scenario;
  for (HostTime i = 0; i < 100; ++i) scenario.enqueue({"k", i, i, -1, -1, 5000});
  Json row = scenario.answer(device_time_question())["kernels"][0];
  EXPECT_EQ(row["basis"], "host bound");
  EXPECT_EQ(row["total_ns"], 5000 * kMicro);
}

TEST(KernelTimes, PutTheLastOfManyKernelsFirstIfItIsTheLongest) {
  Scenario scenario;
  for (HostTime i = 0; i < 4200; ++i) {
    const HostTime end = 10 * i + (i == 4199 ? 900 : 3);
    scenario.enqueue({std::to_string(i), 10 * i, 10 * i + 1, 10 * i + 2, end, end + 1});
  }
  Json rows = scenario.answer(device_time_question())["kernels"];
  EXPECT_EQ(rows.size(), 4200);
  EXPECT_EQ(rows[0]["name"], "4199");
}

TEST(RunTime, GivesEachMomentToOnePart) {
  Scenario scenario;
  scenario.enqueue({"k", 100, 110, 120, 600, 700});
  scenario.enqueue({"", 200, 700, 600, 690, 700, 1, true});
  scenario.enqueue({"untimed", 1000, 1010, -1, -1, 1500});
  scenario.finish(1100, 1500);
  Json section = scenario.answer(run_time_question());
  for (const auto& [part, time] : {std::pair("kernels", 480), std::pair("transfers", 90),
                                   std::pair("other-waits", 400), std::pair("outside", 500)}) {
    EXPECT_EQ(row_with(section["parts"], "part", part)["time_ns"], time * kMicro) << part;
  }
  EXPECT_EQ(section["idle_gaps"][0]["duration_ns"], 300 * kMicro);
  EXPECT_EQ(section["idle_gaps"][0]["after"], "READ_BUFFER");
  EXPECT_EQ(section["idle_gaps"][0]["before"], "kernel `untimed`");
}

TEST(WallTime, SeparatesBusyTimeFromOverlapAndFromTheUnknown) {
  Scenario scenario;
  scenario.enqueue({"left", 0, 1, 100, 600, 700, 1});
  scenario.enqueue({"right", 2, 3, 400, 650, 700, 2});
  scenario.finish(10, 700);
  scenario.finish(600, 710);
  scenario.enqueue({"untimed", 800, 801, -1, -1, 1000});
  Processes processes;
  Json device = scenario.answer(wall_time_question(processes))["devices"][0];
  EXPECT_EQ(device["wall_ns"], 1000 * kMicro);
  EXPECT_EQ(device["busy_ns"], 550 * kMicro);
  EXPECT_EQ(device["overlap_ns"], 200 * kMicro);
  EXPECT_EQ(device["busy_at_most_ns"], 750 * kMicro);
  EXPECT_EQ(device["host_blocked_ns"], 700 * kMicro);
}

TEST(Latency, TakesTheWakeUpOnlyFromAHostThatWasWaitingForThatLaunch) {
  Scenario scenario;
  scenario.enqueue({"k", 0, 1, 10, 20, 29});
  scenario.finish(2, 29);
  scenario.enqueue({"k", 50, 51, 60, 70, 77});
  scenario.finish(52, 77);
  scenario.enqueue({"k", 100, 101, 110, 120, 501});
  scenario.finish(500, 501);
  scenario.enqueue({"k", 600, 601, 610, 620, 909});
  scenario.enqueue({"k", 602, 603, 620, 900, 909});
  scenario.finish(604, 909);
  Json latency = scenario.answer(latency_question());
  const auto sum = [&](const char* table, const char* span) {
    Json row = row_with(latency[table], "span", span);
    return row["count"].get<double>() * row["mean_ns"].get<double>() / kMicro;
  };
  EXPECT_EQ(sum("stages", "complete-to-awake"), 7);
  EXPECT_NEAR(sum("all_launches", "complete-to-awake"), 9 + 7 + 9, 0.01);
  EXPECT_EQ(sum("definitions", "round-trip"), 27 + 401);
  EXPECT_EQ(sum("definitions", "queued-to-start"), 30);
}

TEST(FirstScreen, AloneSendsTheReaderToTheFullReport) {
  Document document{.sections = {Section()}};
  for (int i = 0; i < 5; ++i) document.sections[0].say("cause", "A cause.", Prominence::kItem);
  const Palette plain = Palette::for_stream(stdout);
  EXPECT_NE(first_screen_text(document, plain).find("And 2 more, under --all."), std::string::npos);
  EXPECT_EQ(document_text(document, 0, plain).find("--all"), std::string::npos);
}

TEST(Processes, FindTheStragglerAmongThousands) {
  Processes processes;
  for (std::uint32_t rank = 0; rank < 3000; ++rank) {
    processes.add(
        {.rank = rank, .commands = 10, .wall = 1e9, .busy = rank == 7 ? 3e8 : 1e8 + rank});
  }
  EXPECT_EQ(processes.most_telling().rank, 7);
}

TEST(Timeline, MergesShortCommandsAndLosesNone) {
  Scenario scenario;
  HostTime now = 0;
  for (int i = 0; i < 120'000; ++i) {
    const HostTime entered = std::exchange(now, now + (i == 60'000 ? 5000 : 10));
    scenario.enqueue({"k", entered, entered + 1, entered + 2, now - 2, now});
  }
  const Timeline timeline = make_timeline(scenario.trace());
  const std::vector<Slice>& slices = timeline.lanes.at(1).slices;
  std::uint64_t commands = 0;
  for (const Slice& slice : slices) commands += slice.count;
  EXPECT_EQ(commands, 120'000);
  EXPECT_LT(slices.size(), 75'000);
  EXPECT_EQ(std::ranges::count(slices, 60'001, &Slice::command), 1);
}

}  // namespace
}  // namespace clwitness
