#include "tools/live/reproducer/candidates.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "tools/live/opencl.h"

namespace clwitness::live {
namespace {

constexpr std::size_t kNeighbourhood = 24;
constexpr Nanoseconds kPlainPause = 50 * kMillisecond;
constexpr Nanoseconds kPlainKernel = 10 * kMillisecond;
constexpr std::size_t kPlainVolume = 4096;

using StepIndices = std::set<std::size_t>;

StepIndices steps_of(const Plan& plan, const std::vector<CommandId>& ids) {
  const std::vector<const Step*> commands = plan.commands();
  StepIndices indices;
  for (const CommandId id : ids) indices.insert(commands[id % commands.size()] - plan.steps.data());
  return indices;
}

// Of the commands at fault, the one that says most with least: a kernel, since its counters matter
// most, or else one that needs no memory.
std::size_t best_example(const Plan& plan, const Finding& finding) {
  const StepIndices at_fault =
      steps_of(plan, finding.commands.empty() ? std::vector<CommandId>{0} : finding.commands);
  return *std::ranges::min_element(at_fault, {}, [&](std::size_t index) {
    const Step& step = plan.steps[index];
    return std::tuple(step.type != kNdRangeKernel, step.memory.size(), step.events.size());
  });
}

StepIndices witness_steps(const Plan& plan, const Finding& finding) {
  std::vector<CommandId> ids;
  for (const WitnessStamp& stamp : finding.witness.stamps) {
    if (stamp.command) ids.push_back(*stamp.command);
  }
  return ids.empty() ? StepIndices{best_example(plan, finding)} : steps_of(plan, ids);
}

// The first step from `index` on that waits for something, or else the end of its neighbourhood.
std::size_t next_wait(const Plan& plan, std::size_t index) {
  const auto waits = [](const Step& step) {
    return step.kind == Step::Kind::kFinish || step.kind == Step::Kind::kWait;
  };
  const std::size_t last = std::min(index + kNeighbourhood, plan.steps.size() - 1);
  while (index < last && !waits(plan.steps[index])) ++index;
  return index;
}

// With what each waits for, and the other calls up to the wait that follows it.
StepIndices with_context(const Plan& plan, const StepIndices& chosen) {
  StepIndices indices = chosen;
  for (const std::size_t index : chosen) {
    const std::vector<StepId>& events = plan.steps[index].events;
    for (std::size_t earlier = 0; earlier < index && !events.empty(); ++earlier) {
      if (std::ranges::count(events, plan.steps[earlier].id) > 0) indices.insert(earlier);
    }
    for (std::size_t later = next_wait(plan, index); later > index; --later) {
      if (!plan.steps[later].is_command()) indices.insert(later);
    }
  }
  return indices;
}

StepIndices with_neighbours(const Plan& plan, const StepIndices& chosen) {
  StepIndices indices;
  for (const std::size_t index : chosen) {
    const std::size_t last = next_wait(plan, index);
    for (std::size_t i = index - std::min(index, kNeighbourhood); i <= last; ++i) {
      indices.insert(i);
    }
  }
  return indices;
}

// Ends with a pause on idle queues, unless `pause` is 0.
Plan excerpt(const Plan& plan, const StepIndices& indices, Nanoseconds pause) {
  Plan part = {plan.queues, plan.memory, {}, plan.next_id};
  for (const std::size_t index : indices) part.steps.push_back(plan.steps[index]);
  part = repaired(part);
  if (pause > 0) part.add({.kind = Step::Kind::kPause, .duration = pause});
  return part;
}

Nanoseconds longest_pause(const Plan& plan) {
  Nanoseconds longest = 0;
  for (const Step& step : plan.steps) {
    if (step.kind == Step::Kind::kPause) longest = std::max(longest, step.duration);
  }
  return longest;
}

void use_one_queue(Plan& plan) {
  for (Step& step : plan.steps) step.queue = 0;
}

void keep_queues_in_order(Plan& plan) { std::ranges::fill(plan.queues, PlanQueue{}); }

void finish_instead_of_waiting(Plan& plan) {
  for (Step& step : plan.steps) {
    if (step.kind == Step::Kind::kWait) step = {.kind = Step::Kind::kFinish};
  }
}

void drop_wait_lists(Plan& plan) {
  for (Step& step : plan.steps) {
    if (step.is_command()) step.events.clear();
  }
}

void use_plain_memory(Plan& plan) {
  for (PlanMemory& memory : plan.memory) memory.flags = CL_MEM_READ_WRITE;
}

// Also gives every kernel a single work-item.
void use_round_times(Plan& plan) {
  for (Step& step : plan.steps) {
    const bool pause = step.kind == Step::Kind::kPause;
    const Nanoseconds whole = (step.duration + kMillisecond - 1) / kMillisecond * kMillisecond;
    step.duration = std::min(whole, pause ? kPlainPause : kPlainKernel);
    if (step.type != kNdRangeKernel) continue;
    step.extent = {1, 1, 1};
    step.local_size = {};
  }
}

void drop_work(Plan& plan) {
  for (Step& step : plan.steps) {
    if (!step.is_command()) continue;
    step.duration = 0;
    step.extent = halved_to(step.extent, kPlainVolume);
  }
  for (PlanMemory& memory : plan.memory) {
    if (memory.kind == PlanMemory::Kind::kImage) continue;
    memory.extent[0] = std::min(memory.extent[0], std::max(plan.host_bytes(), kPlainVolume));
  }
}

}  // namespace

std::vector<Plan> guesses_from(const Plan& plan, const Finding& finding) {
  const StepIndices witness = witness_steps(plan, finding);
  const Nanoseconds pause = longest_pause(plan);
  std::vector<Plan> guesses = {
      excerpt(plan, with_context(plan, {best_example(plan, finding)}), 0),
      excerpt(plan, with_context(plan, witness), 0),
      excerpt(plan, with_context(plan, witness), std::min(pause, kPlainPause)),
      excerpt(plan, with_neighbours(plan, witness), 0),
      excerpt(plan, with_context(plan, witness), pause)};
  for (auto guess = guesses.begin(); guess != guesses.end(); ++guess) {
    guesses.erase(std::remove(guess + 1, guesses.end(), *guess), guesses.end());
  }
  return guesses;
}

Plan without_steps(Plan plan, std::size_t first, std::size_t count) {
  const auto begin = plan.steps.begin();
  plan.steps.erase(begin + first, begin + std::min(first + count, plan.steps.size()));
  return repaired(plan);
}

std::vector<Simplification> simplifications(bool keep_work) {
  std::vector<Simplification> all = {
      use_one_queue,   keep_queues_in_order, finish_instead_of_waiting,
      drop_wait_lists, use_plain_memory,     use_round_times};
  if (!keep_work) all.push_back(drop_work);
  return all;
}

}  // namespace clwitness::live
