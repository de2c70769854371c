#include <algorithm>

#include "tools/live/driver/operations.h"

namespace clwitness::live {
namespace {

// A launch may always take this long to get through its work-items.
constexpr Nanoseconds kLaunchAllowance = 2 * kMillisecond;

// Null when the command can run.
const char* obstacle_to(const Action& action, const Plan& plan, const LiveDevice& device) {
  // Unmapping and migration apply to images too.
  const bool has_image = std::ranges::any_of(action.memory, [&](std::size_t index) {
    return plan.memory[index].kind == PlanMemory::Kind::kImage;
  });
  const Feature needs = operation_for(action.type).needs;
  for (const Feature feature : {needs, has_image ? Feature::kImages : needs}) {
    if (!device.features.contains(feature)) return "the device does not support it";
    if (!device.has(feature)) return "--without leaves it out";
  }
  return nullptr;
}

bool local_size_fits(const Action& action, const LiveDevice& device) {
  for (std::size_t axis = 0; axis < action.extent.size(); ++axis) {
    const std::size_t size = action.local_size[axis];
    if (size == 0 || size > device.max_local_size[axis] || action.extent[axis] % size != 0) {
      return false;
    }
  }
  return volume(action.local_size) <= device.max_work_group;
}

void fit_launch(Action& action, const LiveDevice& device, Deviations& deviations) {
  const auto allowance = static_cast<double>(2 * action.duration + kLaunchAllowance);
  const Extent affordable =
      halved_to(action.extent, static_cast<std::size_t>(allowance / device.speed.ns_per_work_item));
  if (affordable != action.extent) {
    action.extent = affordable;
    deviations.changes.insert("Some launches were made smaller, to keep their duration.");
  }
  if (action.local_size != Extent{} && !local_size_fits(action, device)) {
    action.local_size = {};
    deviations.changes.insert("Some work-group sizes did not fit, and were left to the driver.");
  }
}

}  // namespace

Plan fitted(Plan plan, const LiveDevice& device, Deviations& deviations) {
  for (PlanQueue& queue : plan.queues) {
    if (queue.in_order || device.has(Feature::kOutOfOrder)) continue;
    queue.in_order = true;
    deviations.changes.insert("In-order queues were used in place of out-of-order ones.");
  }
  std::erase_if(plan.actions, [&](const Action& action) {
    if (action.kind == Action::Kind::kCreateUserEvent && !device.has(Feature::kUserEvents)) {
      deviations.changes.insert("No command waited for a user event.");
      return true;
    }
    const char* obstacle = action.is_command() ? obstacle_to(action, plan, device) : nullptr;
    if (obstacle != nullptr) ++deviations.omitted[obstacle][action.type];
    return obstacle != nullptr;
  });
  for (Action& action : plan.actions) {
    action.handshake &= device.handshake.works();
    if (action.type == kNdRangeKernel) fit_launch(action, device, deviations);
  }
  return made_runnable(plan);
}

}  // namespace clwitness::live
