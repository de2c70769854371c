#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/unit/live/plans.h"
#include "tools/live/driver/operations.h"
#include "tools/live/probe/probe_plan.h"

namespace clwitness::live {
namespace {

TEST(Runnable, FinishesEveryQueueAndDropsWhatIsUnused) {
  Plan plan = blank_plan();
  plan.add({.kind = kFinish, .queue = 0});
  plan.add({.type = CL_COMMAND_READ_BUFFER, .queue = 2, .events = {77}, .memory = {1}});
  plan.add({.kind = kWait, .events = {77}});

  const Plan result = made_runnable(plan);
  EXPECT_EQ(outline(result), "READ_BUFFER@0 finish@0");
  EXPECT_EQ(result.queues, std::vector{PlanQueue{.in_order = false}});
  EXPECT_EQ(result.memory.size(), 1);
  EXPECT_TRUE(result.actions[0].events.empty());
}

TEST(Runnable, SetsAUserEventBeforeAWaitThatHangsOnItThroughAnotherQueue) {
  Plan plan = blank_plan();
  const ActionId gate = plan.add({.kind = kCreateUserEvent});
  const ActionId held = plan.add({.type = kMarker, .events = {gate}});
  plan.add({.type = kMarker, .queue = 1, .events = {held}});
  plan.add({.type = CL_COMMAND_READ_BUFFER, .queue = 1, .memory = {0}, .blocking = true});
  plan.add({.kind = kSetUserEvent, .events = {gate}});

  EXPECT_EQ(outline(made_runnable(plan)),
            "create MARKER@0 MARKER@1 set flush@0 READ_BUFFER@1 finish@0 finish@1");
}

TEST(Runnable, LeavesAUserEventUnsetDuringAWaitThatDoesNotNeedIt) {
  Plan plan = blank_plan();
  plan.add({.type = kMarker, .events = {plan.add({.kind = kCreateUserEvent})}});
  plan.add({.type = kMarker, .queue = 1});
  plan.add({.kind = kFinish, .queue = 1});

  EXPECT_EQ(outline(made_runnable(plan)), "create MARKER@0 MARKER@1 finish@1 set finish@0");
}

TEST(Runnable, PairsMapsWithUnmaps) {
  Plan plan = blank_plan();
  plan.add({.type = CL_COMMAND_UNMAP_MEM_OBJECT, .memory = {0}});
  plan.add({.type = CL_COMMAND_MAP_BUFFER, .memory = {0}});
  plan.add({.type = CL_COMMAND_MAP_BUFFER, .memory = {0}});

  EXPECT_EQ(outline(made_runnable(plan)),
            "MAP_BUFFER@0 UNMAP_MEM_OBJECT@0 MAP_BUFFER@0 UNMAP_MEM_OBJECT@0 finish@0");
}

TEST(Runnable, LeavesNothingToRepairInAnyPartOfTheProbe) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    Plan plan = probe_plan();
    std::erase_if(plan.actions, [&](const Action&) { return random() % 3 != 0; });
    const Plan once = made_runnable(plan);
    EXPECT_EQ(outline(made_runnable(once)), outline(once));
  }
}

TEST(ProbePlan, HoldsEveryOperationInEveryPass) {
  const Plan plan = made_runnable(probe_plan());
  for (const Operation& operation : operations()) {
    EXPECT_GE(std::ranges::count(plan.actions, operation.type, &Action::type), 6)
        << short_type_name(operation.type);
  }
}

}  // namespace
}  // namespace clwitness::live
