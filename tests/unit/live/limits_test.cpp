#include <gtest/gtest.h>

#include <random>

#include "tests/unit/live/plans.h"
#include "tools/live/driver/operations.h"
#include "tools/live/replay/excerpt.h"
#include "tools/live/replay/memory_pool.h"

namespace clwitness::live {
namespace {

TEST(MemoryPool, KeepsTheSizeFlagsAndIdentityOfAnOrdinaryBuffer) {
  std::vector<PlanMemory> memory;
  Deviations deviations;
  MemoryPool pool(memory, deviations);
  const std::uint64_t flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
  const Shape shape = {.bytes = 1000, .memory = {{.id = 9, .size = 4096, .flags = flags}}};
  Action write = {.type = CL_COMMAND_WRITE_BUFFER};
  Action read = {.type = CL_COMMAND_READ_BUFFER};
  pool.provide(write, shape);
  pool.provide(read, shape);

  EXPECT_EQ(memory, (std::vector{PlanMemory{.flags = flags, .extent = {4096, 1, 1}}}));
  EXPECT_EQ(read.memory, write.memory);
  EXPECT_EQ(write.extent, (Extent{1000, 1, 1}));
  EXPECT_TRUE(deviations.changes.empty());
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
  Deviations deviations;
  MemoryPool pool(plan.memory, deviations);
  for (int i = 0; i < 20'000; ++i) {
    Action action = {.type = operations()[random() % operations().size()].type};
    pool.provide(action, {.region = {number(), number(), number()},
                          .bytes = number(),
                          .memory = {object(), object()}});
    for (const std::size_t index : action.memory) {
      ASSERT_LE(volume(action.extent), volume(plan.memory[index].extent));
    }
    ASSERT_TRUE(action.memory.size() < 2 || action.memory[0] != action.memory[1]);
    plan.add(action);
  }

  std::size_t total = 0;
  for (const PlanMemory& memory : plan.memory) total += memory.bytes();
  EXPECT_LE(total, MemoryPool::kMaxTotalBytes + 5 * MemoryPool::kMaxObjectBytes);
  EXPECT_LE(plan.host_bytes(), MemoryPool::kMaxObjectBytes);
  EXPECT_EQ(deviations.changes.size(), 2);
}

// The ids that remain of 100 kernels of a second each, when there is time for about ten.
std::pair<ActionId, ActionId> excerpt_around(ActionId focus, Deviations& deviations) {
  Excerpt excerpt(10 * kSecond, deviations);
  for (ActionId id = 0; id < 100; ++id) {
    excerpt.add({{.type = kNdRangeKernel, .duration = kSecond, .id = id}}, id < focus);
  }
  return {excerpt.actions().front().action.id, excerpt.actions().back().action.id};
}

TEST(Excerpt, SurroundsItsFocusAndCountsTheRest) {
  Deviations deviations;
  EXPECT_EQ(excerpt_around(60, deviations), (std::pair<ActionId, ActionId>{55, 64}));
  EXPECT_EQ(deviations.omitted.begin()->second.at(kNdRangeKernel), 90);
  EXPECT_EQ(excerpt_around(0, deviations), (std::pair<ActionId, ActionId>{0, 9}));
  EXPECT_EQ(excerpt_around(99, deviations), (std::pair<ActionId, ActionId>{91, 99}));
}

TEST(Fitting, SaysWhatTheDeviceCannotDo) {
  Plan plan = blank_plan();
  plan.add({.type = kSvmFree});
  plan.add(
      {.type = kNdRangeKernel, .queue = 2, .extent = {1 << 30, 1, 1}, .local_size = {512, 1, 1}});
  const LiveDevice device = {.features = {Feature::kOpenCl11},
                             .max_work_group = 256,
                             .max_local_size = {256, 256, 256},
                             .speed = {.ns_per_work_item = 1000}};
  Deviations deviations;

  const Plan result = fitted(plan, device, deviations);
  EXPECT_EQ(outline(result), "NDRANGE_KERNEL@0 finish@0");
  EXPECT_TRUE(result.queues[0].in_order);
  EXPECT_EQ(result.actions[0].extent, (Extent{1024, 1, 1}));
  EXPECT_EQ(result.actions[0].local_size, Extent{});
  EXPECT_EQ(deviations.omitted.begin()->second.begin()->first, kSvmFree);
  EXPECT_EQ(deviations.changes.size(), 3);
}

}  // namespace
}  // namespace clwitness::live
