#include "tools/live/fitting.h"

#include <algorithm>

#include "tools/live/operations.h"

namespace clwitness::live {
namespace {

// A launch may always take this long to get through its work-items.
constexpr Nanoseconds kLaunchAllowance = 2 * kMillisecond;

bool can_run(const Step& step, const Plan& plan, const LiveDevice& device) {
  // Unmapping and migration apply to images too.
  const bool has_image = std::ranges::any_of(step.memory, [&](std::size_t index) {
    return plan.memory[index].kind == PlanMemory::Kind::kImage;
  });
  return device.has(operation_for(step.type).needs) && (!has_image || device.has(Feature::kImages));
}

bool local_size_fits(const Step& step, const LiveDevice& device) {
  for (std::size_t axis = 0; axis < step.extent.size(); ++axis) {
    const std::size_t size = step.local_size[axis];
    if (size == 0 || size > device.max_local_size[axis] || step.extent[axis] % size != 0) {
      return false;
    }
  }
  return volume(step.local_size) <= device.max_work_group;
}

void fit_launch(Step& step, const LiveDevice& device, const Speed& speed, Departures& departures) {
  const auto allowance = static_cast<double>(2 * step.duration + kLaunchAllowance);
  const Extent affordable =
      halved_to(step.extent, static_cast<std::size_t>(allowance / speed.ns_per_work_item));
  if (affordable != step.extent) {
    step.extent = affordable;
    departures.changes.insert("Some launches were made smaller, to keep their duration.");
  }
  if (step.local_size != Extent{} && !local_size_fits(step, device)) {
    step.local_size = {};
    departures.changes.insert("Some work-group sizes did not fit, and were left to the driver.");
  }
}

}  // namespace

Plan fitted(Plan plan, const LiveDevice& device, const Speed& speed, Departures& departures) {
  for (PlanQueue& queue : plan.queues) {
    if (queue.in_order || device.has(Feature::kOutOfOrder)) continue;
    queue.in_order = true;
    departures.changes.insert("The device has no out-of-order queues; in-order ones stood in.");
  }
  std::erase_if(plan.steps, [&](const Step& step) {
    if (!step.is_command() || can_run(step, plan, device)) return false;
    departures.omit(step.type, "the device does not support it");
    return true;
  });
  for (Step& step : plan.steps) {
    if (step.type == kNdRangeKernel) fit_launch(step, device, speed, departures);
  }
  return repaired(plan);
}

}  // namespace clwitness::live
