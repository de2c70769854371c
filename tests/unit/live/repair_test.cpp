#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/unit/live/plans.h"
#include "tools/live/operations.h"
#include "tools/live/probe_plan.h"

namespace clwitness::live {
namespace {

TEST(Repair, FinishesEveryQueueAndDropsWhatIsUnused) {
  Plan plan = blank_plan();
  plan.add({.kind = kFinish, .queue = 0});
  plan.add({.type = CL_COMMAND_READ_BUFFER, .queue = 2, .events = {77}, .memory = {1}});
  plan.add({.kind = kWait, .events = {77}});

  const Plan result = repaired(plan);
  EXPECT_EQ(outline(result), "READ_BUFFER@0 finish@0");
  EXPECT_EQ(result.queues, std::vector{PlanQueue{.in_order = false}});
  EXPECT_EQ(result.memory.size(), 1);
  EXPECT_TRUE(result.steps[0].events.empty());
}

TEST(Repair, SetsAUserEventBeforeAWaitThatHangsOnItThroughAnotherQueue) {
  Plan plan = blank_plan();
  const StepId gate = plan.add({.kind = kCreateUserEvent});
  const StepId held = plan.add({.type = kMarker, .events = {gate}});
  plan.add({.type = kMarker, .queue = 1, .events = {held}});
  plan.add({.type = CL_COMMAND_READ_BUFFER, .queue = 1, .memory = {0}, .blocking = true});
  plan.add({.kind = kSetUserEvent, .events = {gate}});

  EXPECT_EQ(outline(repaired(plan)),
            "create MARKER@0 MARKER@1 set flush@0 READ_BUFFER@1 finish@0 finish@1");
}

TEST(Repair, LeavesAUserEventUnsetDuringAWaitThatDoesNotNeedIt) {
  Plan plan = blank_plan();
  plan.add({.type = kMarker, .events = {plan.add({.kind = kCreateUserEvent})}});
  plan.add({.type = kMarker, .queue = 1});
  plan.add({.kind = kFinish, .queue = 1});

  EXPECT_EQ(outline(repaired(plan)), "create MARKER@0 MARKER@1 finish@1 set finish@0");
}

TEST(Repair, PairsMapsWithUnmaps) {
  Plan plan = blank_plan();
  plan.add({.type = CL_COMMAND_UNMAP_MEM_OBJECT, .memory = {0}});
  plan.add({.type = CL_COMMAND_MAP_BUFFER, .memory = {0}});
  plan.add({.type = CL_COMMAND_MAP_BUFFER, .memory = {0}});

  EXPECT_EQ(outline(repaired(plan)),
            "MAP_BUFFER@0 UNMAP_MEM_OBJECT@0 MAP_BUFFER@0 UNMAP_MEM_OBJECT@0 finish@0");
}

TEST(Repair, LeavesNothingToRepairInAnyPartOfTheProbe) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    Plan plan = probe_plan();
    std::erase_if(plan.steps, [&](const Step&) { return random() % 3 != 0; });
    const Plan once = repaired(plan);
    EXPECT_EQ(outline(repaired(once)), outline(once));
  }
}

TEST(ProbePlan, HoldsEveryOperationInEveryPass) {
  const Plan plan = repaired(probe_plan());
  for (const Operation& operation : operations()) {
    EXPECT_GE(std::ranges::count(plan.steps, operation.type, &Step::type), 6)
        << short_type_name(operation.type);
  }
}

}  // namespace
}  // namespace clwitness::live
