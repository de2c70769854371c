#include "tests/sim/schedule.h"

#include <algorithm>

namespace clwitness::sim {
namespace {

constexpr Moment kSubmitCost = 300;
constexpr Moment kSwitchCost = 200;
constexpr std::size_t kRecentCommands = 1024;

// The moments of the command that finished `age` commands before `now`.
std::optional<Moments> finished_before(const Device& device, Moment now, Moment age) {
  for (auto moments = device.recent.rbegin(); moments != device.recent.rend(); ++moments) {
    if ((*moments)[kComplete] < now && --age <= 0) return *moments;
  }
  return std::nullopt;
}

bool is_ready(const Command& command) {
  const auto scheduled = [](const CommandPtr& other) { return !other || other->scheduled; };
  return command.submitted && !command.mode(Mode::kNeverComplete) &&
         scheduled(command.predecessor) && std::ranges::all_of(command.wait_list, scheduled) &&
         std::ranges::all_of(command.fences, scheduled);
}

Moment latest_horizon(const std::vector<CommandPtr>& commands) {
  Moment latest = 0;
  for (const CommandPtr& command : commands) latest = std::max(latest, command->horizon);
  return latest;
}

Moment latest_user_event(const Command& command) {
  Moment latest = 0;
  for (const CommandPtr& awaited : command.wait_list) {
    if (!awaited->device) latest = std::max(latest, awaited->horizon);
  }
  return latest;
}

Moment running_time(const Command& command) {
  if (command.mode(Mode::kInstant) || command.failure != CL_SUCCESS) return 0;
  const Mode* slow = command.mode(Mode::kSlow);
  return static_cast<Moment>(command.duration * (slow ? slow->strength : 1));
}

void give_time(Command& command, Moment not_before) {
  Moments& moments = command.moments;
  moments[kSubmit] += kSubmitCost;
  const Moment launched = moments[kSubmit] + static_cast<Moment>(command.device->script.latency);
  const Moment turn = command.predecessor ? command.predecessor->horizon : 0;
  const Moment overlap = command.only_orders() ? 0 : command.strength(Mode::kOverlap);
  const Moment its_turn = std::max(launched, turn + kSwitchCost - overlap);
  const Moment released =
      std::max(latest_horizon(command.wait_list), latest_horizon(command.fences)) + kSwitchCost;

  command.unhindered_start = command.only_orders() ? launched : its_turn;
  moments[kStart] = std::max({its_turn, released, not_before}) + command.preparation +
                    command.strength(Mode::kDelay);
  moments[kEnd] = moments[kStart] + running_time(command);
  moments[kComplete] = moments[kEnd] + command.strength(Mode::kLateComplete);
  command.horizon = std::max(turn, moments[kComplete]);
  command.visible = command.horizon + command.strength(Mode::kLateStatus);
}

void schedule(Command& command, Moment not_before) {
  command.failure = static_cast<cl_int>(command.strength(Mode::kFail));
  for (const CommandPtr& awaited : command.wait_list) {
    if (awaited->failure < 0) command.failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  wake_device(*command.device, std::max(command.moments[kSubmit], latest_user_event(command)));
  give_time(command, not_before);
  if (command.effect && command.failure == CL_SUCCESS) command.effect();

  Device& device = *command.device;
  device.busy_until = std::max(device.busy_until, command.horizon);
  device.recent.push_back(command.moments);
  if (device.recent.size() > kRecentCommands) device.recent.pop_front();

  command.scheduled = true;
  command.effect = nullptr;
  command.predecessor = nullptr;
  command.wait_list.clear();
  command.fences.clear();
}

// A batch is submitted and started as a whole, so nothing outside it may still hold a member back.
bool joins_batch(const std::vector<CommandPtr>& batch, const Command& command) {
  const Command& first = *batch.front();
  const auto allows = [&](const CommandPtr& other) {
    return !other || other->horizon <= first.moments[kStart] ||
           std::ranges::find(batch, other) != batch.end();
  };
  return command.mode(Mode::kBatch) && command.lane == first.lane &&
         command.moments[kSubmit] + kSubmitCost == first.moments[kSubmit] &&
         allows(command.predecessor) && std::ranges::all_of(command.wait_list, allows) &&
         std::ranges::all_of(command.fences, allows);
}

void close_batch(std::vector<CommandPtr>& batch) {
  Moments shared = batch.front()->moments;
  shared[kEnd] = shared[kComplete] = latest_horizon(batch);
  for (const CommandPtr& command : batch) {
    for (std::size_t counter = 0; counter < kCounterCount; ++counter) {
      if (command->mode(Mode::kBatch)->counters[counter]) {
        command->moments[counter] = shared[counter];
      }
    }
    command->horizon = shared[kComplete];
    command->visible = std::max(command->visible, command->horizon);
  }
  batch.clear();
}

}  // namespace

void wake_device(Device& device, Moment now) {
  if (device.script.idle_stop && device.busy_until != 0) {
    const Number lost = now - device.busy_until - *device.script.idle_stop;
    if (lost > 0) device.clock.jump(now, -lost);
  }
  device.busy_until = std::max(device.busy_until, now);
}

void choose_modes(Device& device, Command& command) {
  command.device = &device;
  for (Mode& mode : device.script.modes) {
    if (mode.hits(command.type)) command.modes.push_back(&mode);
  }
}

void join_lane(Lane& lane, const CommandPtr& command) {
  Device& device = *lane.device;
  const Moment now = device.clock.now();
  if (const Mode* jump = command->mode(Mode::kJump)) device.clock.jump(now, jump->strength);
  wake_device(device, now);
  command->lane = &lane;
  command->moments[kQueued] = command->moments[kSubmit] = now;
  command->submitted = !command->mode(Mode::kLazy) && !command->mode(Mode::kBatch);
  if (command->mode(Mode::kRecycled)) {
    command->recycled = finished_before(device, now, command->strength(Mode::kRecycled));
  }

  while (!lane.unfinished.empty() && lane.unfinished.front()->done(now)) {
    lane.unfinished.pop_front();
  }
  if (lane.in_order) {
    if (!lane.unfinished.empty()) command->predecessor = lane.unfinished.back();
  } else if (command->only_orders() && command->wait_list.empty()) {
    command->fences.assign(lane.unfinished.begin(), lane.unfinished.end());
  }
  if (lane.barrier) command->fences.push_back(lane.barrier);
  if (command->type == CL_COMMAND_BARRIER) lane.barrier = command;
  lane.unfinished.push_back(command);
}

void schedule_ready(std::vector<CommandPtr>& waiting) {
  std::vector<CommandPtr> batch;
  for (const CommandPtr& command : waiting) {
    if (!is_ready(*command)) continue;
    if (!batch.empty() && !joins_batch(batch, *command)) close_batch(batch);
    // On an out-of-order queue, a member could otherwise be over before the batch's START.
    schedule(*command, batch.empty() ? 0 : batch.front()->moments[kStart]);
    if (command->mode(Mode::kBatch)) batch.push_back(command);
  }
  if (!batch.empty()) close_batch(batch);
  std::erase_if(waiting, [](const CommandPtr& command) { return command->scheduled; });
}

}  // namespace clwitness::sim
