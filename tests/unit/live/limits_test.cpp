#include <gtest/gtest.h>

#include <random>

#include "tests/unit/live/plans.h"
#include "tools/live/fitting.h"
#include "tools/live/memory_pool.h"
#include "tools/live/operations.h"
#include "tools/live/stretch.h"

namespace clwitness::live {
namespace {

TEST(MemoryPool, KeepsTheSizeFlagsAndIdentityOfAnOrdinaryBuffer) {
  std::vector<PlanMemory> memory;
  Departures departures;
  MemoryPool pool(memory, departures);
  const std::uint64_t flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
  const Shape shape = {.bytes = 1000, .memory = {{.id = 9, .size = 4096, .flags = flags}}};
  Step write = {.type = CL_COMMAND_WRITE_BUFFER};
  Step read = {.type = CL_COMMAND_READ_BUFFER};
  pool.provide(write, shape);
  pool.provide(read, shape);

  EXPECT_EQ(memory, (std::vector{PlanMemory{.flags = flags, .extent = {4096, 1, 1}}}));
  EXPECT_EQ(read.memory, write.memory);
  EXPECT_EQ(write.extent, (Extent{1000, 1, 1}));
  EXPECT_TRUE(departures.changes.empty());
}

TEST(MemoryPool, StaysWithinItsLimitsAndItsObjectsWhateverTheTraceSays) {
  std::mt19937_64 random(1);
  const auto number = [&] { return random() % 8 == 0 ? 0 : random() >> (random() % 64); };
  const auto object = [&] {
    const std::uint32_t types[] = {0, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D};
    return Memory{random() % 5000,
                  number(),
                  number(),
                  types[random() % 3],
                  {number(), number(), number()},
                  static_cast<std::uint32_t>(number())};
  };
  Plan plan;
  Departures departures;
  MemoryPool pool(plan.memory, departures);
  for (int i = 0; i < 20'000; ++i) {
    Step step = {.type = operations()[random() % operations().size()].type};
    pool.provide(step, {.region = {number(), number(), number()},
                        .bytes = number(),
                        .memory = {object(), object()}});
    for (const std::size_t index : step.memory) {
      ASSERT_LE(volume(step.extent), volume(plan.memory[index].extent));
    }
    ASSERT_TRUE(step.memory.size() < 2 || step.memory[0] != step.memory[1]);
    plan.add(step);
  }

  std::size_t total = 0;
  for (const PlanMemory& memory : plan.memory) total += memory.bytes();
  EXPECT_LE(total, MemoryPool::kMaxTotalBytes + 5 * MemoryPool::kMaxObjectBytes);
  EXPECT_LE(plan.host_bytes(), MemoryPool::kMaxObjectBytes);
  EXPECT_EQ(departures.changes.size(), 2);
}

// The ids that remain of 100 kernels of a second each, when there is time for about ten.
std::pair<StepId, StepId> stretch_around(StepId focus, Departures& departures) {
  Stretch stretch(10 * kSecond, departures);
  for (StepId id = 0; id < 100; ++id) {
    stretch.add({{.type = kNdRangeKernel, .duration = kSecond, .id = id}}, id < focus);
  }
  return {stretch.steps().front().step.id, stretch.steps().back().step.id};
}

TEST(Stretch, SurroundsItsFocusAndCountsTheRest) {
  Departures departures;
  EXPECT_EQ(stretch_around(60, departures), (std::pair<StepId, StepId>{55, 64}));
  EXPECT_EQ(departures.omitted.begin()->second, 90);
  EXPECT_EQ(stretch_around(0, departures), (std::pair<StepId, StepId>{0, 9}));
  EXPECT_EQ(stretch_around(99, departures), (std::pair<StepId, StepId>{91, 99}));
}

TEST(Fitting, SaysWhatTheDeviceCannotDo) {
  Plan plan = blank_plan();
  plan.add({.type = kSvmFree});
  plan.add(
      {.type = kNdRangeKernel, .queue = 2, .extent = {1 << 30, 1, 1}, .local_size = {512, 1, 1}});
  const LiveDevice device = {
      .features = {Feature::kOpenCl11}, .max_work_group = 256, .max_local_size = {256, 256, 256}};
  Departures departures;

  const Plan result = fitted(plan, device, {.ns_per_work_item = 1000}, departures);
  EXPECT_EQ(outline(result), "NDRANGE_KERNEL@0 finish@0");
  EXPECT_TRUE(result.queues[0].in_order);
  EXPECT_EQ(result.steps[0].extent, (Extent{1024, 1, 1}));
  EXPECT_EQ(result.steps[0].local_size, Extent{});
  EXPECT_EQ(departures.omitted.begin()->first.second, kSvmFree);
  EXPECT_EQ(departures.changes.size(), 3);
}

}  // namespace
}  // namespace clwitness::live
