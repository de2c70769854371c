#include "tools/live/reproducer/shrink.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/unit/live/plans.h"
#include "tools/live/probe/probe_plan.h"

namespace clwitness::live {
namespace {

using FaultTest = std::function<bool(const Plan& plan, std::uint64_t rounds)>;

// Shrinks the probe with no help from a witness.
Shrunk shrink_probe(const FaultTest& shows, Nanoseconds time_limit = 3600 * kSecond) {
  const auto trial = [&](const Plan& plan, const Repetition& repetition) {
    const std::uint64_t rounds = std::max<std::uint64_t>(repetition.rounds, 1);
    return shows(plan, rounds) ? std::optional(Sighting{.rounds = rounds}) : std::nullopt;
  };
  return shrink(made_runnable(probe_plan()), {}, kSecond, {.time_limit = time_limit}, trial);
}

std::uint64_t count_of(const Plan& plan, CommandType type) {
  return std::ranges::count(plan.actions, type, &Action::type);
}

TEST(Shrink, FindsTheOneCommandAtFault) {
  const Shrunk result =
      shrink_probe([](const Plan& plan, auto) { return count_of(plan, kBarrier) > 0; });
  EXPECT_EQ(outline(result.plan), "BARRIER@0 finish@0");
  EXPECT_EQ(result.shown, 5);
  EXPECT_EQ(result.runs, 5);
}

TEST(Shrink, KeepsWhatTheFaultDependsOn) {
  const Shrunk result = shrink_probe([](const Plan& plan, auto) {
    return std::ranges::any_of(plan.actions, [&](const Action& action) {
      return action.type == CL_COMMAND_MAP_BUFFER && action.blocking &&
             (plan.memory[action.memory[0]].flags & CL_MEM_USE_HOST_PTR) != 0;
    });
  });
  EXPECT_EQ(outline(result.plan), "MAP_BUFFER@0 UNMAP_MEM_OBJECT@0 finish@0");
  EXPECT_EQ(result.plan.memory[0].flags, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR);
  EXPECT_EQ(result.plan.memory[0].bytes(), 4096);
}

TEST(Shrink, KeepsEachVariantOfTheFault) {
  const auto sight = [](const Plan& plan) {
    Sighting sighting;
    const std::vector<const Action*> commands = plan.commands();
    for (CommandId id = 0; id < commands.size(); ++id) {
      const Action& command = *commands[id];
      if (command.type != kMarker && command.type != kBarrier) continue;
      sighting.finding.commands.push_back(id);
      sighting.variants.emplace(command.type, kQueued);
      if (!plan.queues[command.queue].in_order) sighting.variants.emplace(command.type, kSubmit);
    }
    return sighting.variants.empty() ? std::nullopt : std::optional(sighting);
  };
  const Plan plan = made_runnable(probe_plan());
  const Shrunk result = shrink(plan, *sight(plan), kSecond, {.time_limit = 3600 * kSecond},
                               [&](const Plan& part, const Repetition&) { return sight(part); });
  EXPECT_EQ(outline(result.plan), "MARKER@0 BARRIER@0 finish@0");
  EXPECT_FALSE(result.plan.queues[0].in_order);
}

TEST(Shrink, TradesCommandsForRoundsWhenAFaultIsRare) {
  const Shrunk result = shrink_probe([](const Plan& plan, std::uint64_t rounds) {
    return count_of(plan, kNdRangeKernel) * rounds >= 1500;
  });
  EXPECT_EQ(outline(result.plan), "NDRANGE_KERNEL@0 finish@0");
  EXPECT_GE(result.sighting.rounds, 1500);
}

TEST(Shrink, CopesWithAFaultThatSparesHalfOfAllRuns) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    std::mt19937 random(seed);
    const Shrunk result = shrink_probe(
        [&](const Plan& plan, auto) { return count_of(plan, kMarker) > 0 && random() % 2 == 0; });
    EXPECT_EQ(outline(result.plan), "MARKER@0 finish@0") << seed;
  }
}

TEST(Shrink, TakesBackAReductionThatWasLuck) {
  int lucky_runs = 2;
  const Shrunk result = shrink_probe([&](const Plan& plan, auto) {
    const bool plain =
        std::ranges::all_of(plan.actions, [](auto& action) { return action.duration == 0; });
    return count_of(plan, kNdRangeKernel) > 0 &&
           (!plain || (plan.actions.size() == 2 && lucky_runs-- > 0));
  });
  EXPECT_LT(lucky_runs, 0);
  EXPECT_EQ(result.shown, 5);
}

// As when a burst of load makes any plan show the fault, for as long as the search takes.
TEST(Shrink, StartsAgainWhenAllItsReductionsWereLuck) {
  int runs_of_one_command = 0;
  const Shrunk result = shrink_probe([&](const Plan& plan, auto) {
    if (plan.commands().size() == 1) ++runs_of_one_command;
    return runs_of_one_command <= 2 || count_of(plan, kBarrier) >= 2;
  });
  EXPECT_EQ(count_of(result.plan, kBarrier), 2);
  EXPECT_EQ(result.plan.commands().size(), 2);
  EXPECT_EQ(result.shown, 5);
}

TEST(Shrink, OutOfTimeItKeepsThePlanAndStillCountsHonestly) {
  const Shrunk result = shrink_probe([](const Plan&, auto) { return false; }, 0);
  EXPECT_EQ(result.plan, made_runnable(probe_plan()));
  EXPECT_EQ(result.shown, 0);
  EXPECT_EQ(result.runs, 1);
}

}  // namespace
}  // namespace clwitness::live
