#include "tools/live/reproducer/candidates.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "tools/live/driver/opencl.h"

namespace clwitness::live {
namespace {

constexpr std::size_t kNeighbourhood = 24;
constexpr Nanoseconds kPlainPause = 50 * kMillisecond;
constexpr Nanoseconds kPlainKernel = 10 * kMillisecond;
constexpr std::size_t kPlainVolume = 4096;

using ActionIndices = std::set<std::size_t>;

ActionIndices actions_of(const Plan& plan, const std::vector<CommandId>& ids) {
  const std::vector<const Action*> commands = plan.commands();
  ActionIndices indices;
  for (const CommandId id : ids)
    indices.insert(commands[id % commands.size()] - plan.actions.data());
  return indices;
}

// Of the commands at fault, the one that says most with least: a kernel, since its counters matter
// most, or else one that needs no memory.
std::size_t best_example(const Plan& plan, const Finding& finding) {
  const ActionIndices at_fault =
      actions_of(plan, finding.commands.empty() ? std::vector<CommandId>{0} : finding.commands);
  return *std::ranges::min_element(at_fault, {}, [&](std::size_t index) {
    const Action& action = plan.actions[index];
    return std::tuple(action.type != kNdRangeKernel, action.handshake, action.memory.size(),
                      action.events.size());
  });
}

ActionIndices witness_actions(const Plan& plan, const Finding& finding) {
  std::vector<CommandId> ids;
  for (const WitnessStamp& stamp : finding.witness.stamps) {
    if (stamp.command) ids.push_back(*stamp.command);
  }
  return ids.empty() ? ActionIndices{best_example(plan, finding)} : actions_of(plan, ids);
}

// The first action from `index` on that waits for something, or else the end of its neighbourhood.
std::size_t next_wait(const Plan& plan, std::size_t index) {
  const auto waits = [](const Action& action) {
    return action.kind == Action::Kind::kFinish || action.kind == Action::Kind::kWait;
  };
  const std::size_t last = std::min(index + kNeighbourhood, plan.actions.size() - 1);
  while (index < last && !waits(plan.actions[index])) ++index;
  return index;
}

// With what each waits for, and the other calls up to the wait that follows it.
ActionIndices with_context(const Plan& plan, const ActionIndices& chosen) {
  ActionIndices indices = chosen;
  for (const std::size_t index : chosen) {
    const std::vector<ActionId>& events = plan.actions[index].events;
    for (std::size_t earlier = 0; earlier < index && !events.empty(); ++earlier) {
      if (std::ranges::count(events, plan.actions[earlier].id) > 0) indices.insert(earlier);
    }
    for (std::size_t later = next_wait(plan, index); later > index; --later) {
      if (!plan.actions[later].is_command()) indices.insert(later);
    }
  }
  return indices;
}

ActionIndices with_neighbours(const Plan& plan, const ActionIndices& chosen) {
  ActionIndices indices;
  for (const std::size_t index : chosen) {
    const std::size_t last = next_wait(plan, index);
    for (std::size_t i = index - std::min(index, kNeighbourhood); i <= last; ++i) {
      indices.insert(i);
    }
  }
  return indices;
}

// Ends with a pause on idle queues, unless `pause` is 0.
Plan selection(const Plan& plan, const ActionIndices& indices, Nanoseconds pause) {
  Plan part = {plan.queues, plan.memory, {}, plan.next_id};
  for (const std::size_t index : indices) part.actions.push_back(plan.actions[index]);
  part = made_runnable(part);
  if (pause > 0) part.add({.kind = Action::Kind::kPause, .duration = pause});
  return part;
}

Nanoseconds longest_pause(const Plan& plan) {
  Nanoseconds longest = 0;
  for (const Action& action : plan.actions) {
    if (action.kind == Action::Kind::kPause) longest = std::max(longest, action.duration);
  }
  return longest;
}

std::vector<Plan> distinct(std::vector<Plan> plans) {
  for (auto plan = plans.begin(); plan != plans.end(); ++plan) {
    plans.erase(std::remove(plan + 1, plans.end(), *plan), plans.end());
  }
  return plans;
}

void drop_handshakes(Plan& plan) {
  for (Action& action : plan.actions) action.handshake = false;
}

void use_one_queue(Plan& plan) {
  for (Action& action : plan.actions) action.queue = 0;
}

void keep_queues_in_order(Plan& plan) { std::ranges::fill(plan.queues, PlanQueue{}); }

void finish_instead_of_waiting(Plan& plan) {
  for (Action& action : plan.actions) {
    if (action.kind == Action::Kind::kWait) action = {.kind = Action::Kind::kFinish};
  }
}

void drop_wait_lists(Plan& plan) {
  for (Action& action : plan.actions) {
    if (action.is_command()) action.events.clear();
  }
}

void use_plain_memory(Plan& plan) {
  for (PlanMemory& memory : plan.memory) memory.flags = CL_MEM_READ_WRITE;
}

// Also gives every kernel a single work-item.
void use_round_times(Plan& plan) {
  for (Action& action : plan.actions) {
    const bool pause = action.kind == Action::Kind::kPause;
    const Nanoseconds whole = (action.duration + kMillisecond - 1) / kMillisecond * kMillisecond;
    action.duration = std::min(whole, pause ? kPlainPause : kPlainKernel);
    if (action.type != kNdRangeKernel) continue;
    action.extent = {1, 1, 1};
    action.local_size = {};
  }
}

void drop_work(Plan& plan) {
  for (Action& action : plan.actions) {
    if (!action.is_command()) continue;
    action.duration = 0;
    action.extent = halved_to(action.extent, kPlainVolume);
  }
  for (PlanMemory& memory : plan.memory) {
    if (memory.kind == PlanMemory::Kind::kImage) continue;
    memory.extent[0] = std::min(memory.extent[0], std::max(plan.host_bytes(), kPlainVolume));
  }
}

}  // namespace

std::vector<Plan> guesses(const Plan& plan, const Finding& finding, const Variants& variants) {
  const std::size_t best = best_example(plan, finding);
  std::set<std::tuple<CommandType, bool, bool>> forms;
  ActionIndices examples;
  for (const std::size_t index : actions_of(plan, finding.commands)) {
    const Action& action = plan.actions[index];
    if (variants.empty() ||
        (variants.begin()->first == kAnyType && action.type != plan.actions[best].type))
      continue;
    const std::tuple form(action.type, plan.queues[action.queue].in_order, action.events.empty());
    if (forms.insert(form).second) examples.insert(index);
  }
  ActionIndices both = witness_actions(plan, finding);
  both.insert(examples.begin(), examples.end());
  const Nanoseconds pause = longest_pause(plan);
  return distinct({selection(plan, with_context(plan, {best}), 0),
                   selection(plan, with_context(plan, examples), 0),
                   selection(plan, with_context(plan, both), 0),
                   selection(plan, with_context(plan, both), std::min(pause, kPlainPause)),
                   selection(plan, with_neighbours(plan, both), 0),
                   selection(plan, with_context(plan, both), pause)});
}

Plan without_actions(Plan plan, std::size_t first, std::size_t count) {
  const auto begin = plan.actions.begin();
  plan.actions.erase(begin + first, begin + std::min(first + count, plan.actions.size()));
  return made_runnable(plan);
}

std::vector<Simplification> simplifications(bool keep_work) {
  std::vector<Simplification> all = {
      drop_handshakes, use_one_queue,    keep_queues_in_order, finish_instead_of_waiting,
      drop_wait_lists, use_plain_memory, use_round_times};
  if (!keep_work) all.push_back(drop_work);
  return all;
}

}  // namespace clwitness::live
