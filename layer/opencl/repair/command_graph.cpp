#include "layer/opencl/repair/command_graph.h"

#include <algorithm>
#include <utility>

namespace clwitness::layer::repair {
namespace {

using Guard = std::lock_guard<std::mutex>;

bool is_held(const Command& command) {
  return !command.over() && (command.holds != 0 || command.unpredictable);
}

// Drivers differ on what follows a failure: some never end it.
bool may_never_let_go(const Command& earlier, const Command& command) {
  const bool out_of_reach =
      !earlier.over() && earlier.device != nullptr && !earlier.on_host && command.on_host;
  return earlier.failed || out_of_reach;
}

Pinned pinned(const CommandPtr& command) { return {command, command ? command->event : nullptr}; }

}  // namespace

void CommandGraph::add_dependencies(Command& command, const Request& request) {
  const auto follow = [&](const CommandPtr& earlier) {
    command.unpredictable |= may_never_let_go(*earlier, command);
    command.held_at_call |= is_held(*earlier);
    if (!earlier->over()) command.before.push_back(earlier);
  };
  for (cl_event event : request.wait_list) {
    const auto known = events_.find(event);
    if (known != events_.end()) {
      follow(known->second.command);
    } else {
      command.unpredictable = true;
    }
  }
  command.follows_all =
      request.queue.in_order() || (command.only_orders() && request.wait_list.empty());
  if (command.follows_all) {
    for (const auto& [id, earlier] : command.lane->last) follow(earlier);
  } else if (command.lane->barrier) {
    follow(command.lane->barrier);
  }
}

CommandPtr CommandGraph::draft(const Request& request) {
  StagedDevice& device = request.device;
  CommandPtr drafted = std::make_shared<Command>();
  Command& command = *drafted;
  command.device = &device;
  command.type = request.type;
  command.kernel = request.kernel;
  command.readable = request.readable;
  command.unpredictable = request.unpredictable;

  const Guard guard(mutex_);
  std::shared_ptr<Lane>& lane = lanes_[request.queue.id];
  if (!lane) lane = std::shared_ptr<Lane>(new Lane{request.queue.handle, device});
  command.lane = lane;
  command.on_host = device.times_on_host;
  command.method = device.repair ? device.repair->method_for(request.type) : Method::kNone;
  if (device.clock.refuted)
    command.method = command.only_orders() ? Method::kNeighbours : Method::kHost;
  add_dependencies(command, request);

  command.ends_on_host =
      command.method == Method::kHost ||
      (command.only_orders() && std::ranges::any_of(command.before, &Command::ends_on_host));
  command.timed =
      device.serialized || device.flush_blocks || (command.readable && command.ends_on_host);
  command.overtakes = lane->held != 0 && !command.held_at_call;
  const bool behind_held =
      lane->held_calls != 0 ||
      (command.overtakes && (device.keeps_order || device.flush_blocks || request.blocking));
  command.unpredictable |= behind_held || (command.held_at_call && device.flush_blocks) ||
                           overdue_kinds_.contains({&device, command.type, command.kernel});
  command.held_at_call |= command.unpredictable;
  return drafted;
}

bool CommandGraph::add(const Pinned& enqueued, cl_event program_event) {
  const CommandPtr& command = enqueued.command;
  Lane& lane = *command->lane;
  const Guard guard(mutex_);
  if (command->held_at_call) --lane.held_calls;
  command->id = ++last_id_;
  command->unpredictable |= !enqueued.event && !command->only_orders();
  command->event = enqueued.event;
  for (const CommandPtr& earlier : command->before) {
    if (command->follows_all) lane.last.erase(earlier->id);
    if (!is_held(*earlier)) continue;
    earlier->held_back.push_back(command);
    ++command->holds;
  }
  lane.last.emplace(command->id, command);
  if (command->type == CL_COMMAND_BARRIER) lane.barrier = command;
  if (command->event) lane.newest = command;
  if (command->on_host) unflushed_.insert(command->lane);
  if (program_event != nullptr) events_[program_event] = {command};
  unfinished_.emplace(command->id, command);
  count(command, 1);
  return !is_held(*command);
}

// Enters an unfinished command in the counts of its state, or with -1 takes it out.
void CommandGraph::count(const CommandPtr& command, int step) {
  if (is_held(*command)) command->lane->held += step;
  if (command->holds != 0 || !command->on_host) return;
  if (step > 0) ++starts_;
  if (command->unpredictable) {
    unwatched_ += step;
    return;
  }
  if (command->timed) runnable_timed_ += step;
  if (step > 0) {
    runnable_.emplace(command->id, command);
  } else {
    runnable_.erase(command->id);
  }
}

void CommandGraph::release_followers(const CommandPtr& command) {
  std::vector<CommandPtr> followers = std::exchange(command->held_back, {});
  while (!followers.empty()) {
    const CommandPtr follower = std::move(followers.back());
    followers.pop_back();
    if (follower->over()) continue;
    count(follower, -1);
    --follower->holds;
    count(follower, 1);
    if (is_held(*follower)) continue;
    followers.insert(followers.end(), follower->held_back.begin(), follower->held_back.end());
    follower->held_back.clear();
  }
}

void CommandGraph::add_user_event(cl_event event) {
  const auto user_event = std::make_shared<Command>();
  user_event->unpredictable = true;
  const Guard guard(mutex_);
  events_[event] = {user_event};
}

void CommandGraph::set_user_event(cl_event event, bool failed) {
  const Guard guard(mutex_);
  const auto known = events_.find(event);
  if (known == events_.end()) return;
  const CommandPtr& user_event = known->second.command;
  if (user_event->device != nullptr || user_event->over()) return;
  user_event->evidence = Evidence::kPrompt;
  user_event->failed = failed;
  user_event->counters.emplace().fill(os::now());
  if (failed) {
    user_event->held_back.clear();
  } else {
    release_followers(user_event);
  }
}

void CommandGraph::retain(cl_event event) {
  const Guard guard(mutex_);
  if (const auto known = events_.find(event); known != events_.end()) ++known->second.references;
}

void CommandGraph::release(cl_event event) {
  const Guard guard(mutex_);
  const auto known = events_.find(event);
  if (known != events_.end() && --known->second.references == 0) events_.erase(known);
}

EventState CommandGraph::find(cl_event event) {
  const Guard guard(mutex_);
  const auto known = events_.find(event);
  if (known == events_.end() || known->second.command->device == nullptr) return {};
  const CommandPtr& command = known->second.command;
  const bool awaited = command->awaited || command->id <= command->lane->awaited_until;
  return {command,
          command->evidence,
          command->failed,
          awaited,
          command->counters,
          command->holds != 0,
          command->id <= command->lane->flushed_until};
}

CommandGraph::QueueEnd CommandGraph::end_of(std::uint32_t queue_id) {
  const Guard guard(mutex_);
  const auto known = lanes_.find(queue_id);
  if (known == lanes_.end()) return {};
  QueueEnd end{known->second, last_id_};
  for (const auto& [id, command] : end.lane->last) end.last.push_back(command);
  end.flushed = pinned(end.lane->flushed.lock());
  return end;
}

void CommandGraph::retire_queue(std::uint32_t queue_id) {
  const Guard guard(mutex_);
  if (const auto retired = lanes_.extract(queue_id)) unflushed_.erase(retired.mapped());
}

bool CommandGraph::claim_flush(const std::shared_ptr<Lane>& lane) {
  const Guard guard(mutex_);
  const bool may_block = lane->device.flush_blocks || !lane->device.times_on_host;
  if (may_block && (lane->held != 0 || lane->held_calls != 0)) return false;
  unflushed_.erase(lane);
  lane->flushed = lane->newest;
  return true;
}

std::vector<std::shared_ptr<Lane>> CommandGraph::unflushed_lanes() {
  const Guard guard(mutex_);
  return {unflushed_.begin(), unflushed_.end()};
}

void CommandGraph::keep_for_flush(Lane& lane, std::function<void()> callback) {
  const Guard guard(mutex_);
  lane.callbacks.push_back(std::move(callback));
}

std::vector<std::function<void()>> CommandGraph::begin_program_flush(Lane& lane) {
  const Guard guard(mutex_);
  lane.flushed_until = last_id_;
  if (lane.device.flush_blocks) lane.awaited_until = last_id_;
  return std::exchange(lane.callbacks, {});
}

// The time is read under the lock, so no command is over earlier than one that it waited for.
void CommandGraph::end_with_ancestors(const CommandPtr& command, Evidence evidence) {
  const HostTime now = os::now();
  for (std::vector<CommandPtr> ended = {command}; !ended.empty();) {
    const CommandPtr next = std::move(ended.back());
    ended.pop_back();
    if (next->over() || next->device == nullptr) continue;
    count(next, -1);
    next->evidence = Evidence::kImplied;
    next->over_by = now;
    next->lane->last.erase(next->id);
    if (next->lane->barrier == next) next->lane->barrier = nullptr;
    unsettled_.insert(unfinished_.extract(next->id));
    release_followers(next);
    ended.insert(ended.end(), next->before.begin(), next->before.end());
  }
  const bool seen_late = command->over_by != now && evidence == Evidence::kPrompt;
  command->evidence = std::max(command->evidence, seen_late ? Evidence::kReported : evidence);
}

void CommandGraph::mark_over(const CommandPtr& command, Evidence evidence) {
  const Guard guard(mutex_);
  end_with_ancestors(command, evidence);
}

// A command can fail while what it waited for still runs, so it stays in the graph until then.
void CommandGraph::mark_failed(const CommandPtr& command) {
  const Guard guard(mutex_);
  command->failed = true;
  if (std::ranges::all_of(command->before, &Command::over)) {
    end_with_ancestors(command, Evidence::kReported);
  }
}

void CommandGraph::mark_timed(const CommandPtr& command, HostTime duration) {
  const Guard guard(mutex_);
  if (command->method == Method::kHost && !command->only_orders()) {
    command->host_duration = duration;
  }
  end_with_ancestors(command, Evidence::kPrompt);
}

void CommandGraph::mark_awaited(const CommandPtr& command, Evidence evidence) {
  const Guard guard(mutex_);
  end_with_ancestors(command, evidence);
  command->awaited = true;
  if (command->follows_all) {
    command->lane->awaited_until = std::max(command->lane->awaited_until, command->id);
  }
}

void CommandGraph::mark_finished(const QueueEnd& end) {
  const Guard guard(mutex_);
  for (const CommandPtr& command : end.last) end_with_ancestors(command, Evidence::kImplied);
  end.lane->awaited_until = std::max(end.lane->awaited_until, end.last_id);
}

Pinned CommandGraph::pin(const CommandPtr& command) {
  const Guard guard(mutex_);
  return pinned(command);
}

Pinned CommandGraph::oldest_runnable(bool only_if_timed) {
  const Guard guard(mutex_);
  if (runnable_.empty() || (only_if_timed && runnable_timed_ == 0)) return {};
  return pinned(runnable_.begin()->second);
}

std::optional<std::uint64_t> CommandGraph::activity(const Command* own) {
  const Guard guard(mutex_);
  const std::size_t others = runnable_.size() - (own != nullptr ? runnable_.count(own->id) : 0);
  if (others != 0 || unwatched_ != 0) return std::nullopt;
  return starts_ - (own != nullptr ? 1 : 0);
}

std::vector<Pinned> CommandGraph::give_up(const Command& overdue) {
  const Guard guard(mutex_);
  if (overdue.overtakes) {
    overdue.device->keeps_order = true;
  } else {
    overdue_kinds_.emplace(overdue.device, overdue.type, overdue.kernel);
  }
  std::vector<Pinned> given_up;
  given_up.reserve(runnable_.size());
  for (const auto& [id, command] : runnable_) given_up.push_back(pinned(command));
  for (const auto& [command, event] : given_up) {
    count(command, -1);
    command->unpredictable = true;
    count(command, 1);
  }
  return given_up;
}

std::vector<Pinned> CommandGraph::backlog() {
  const Guard guard(mutex_);
  next_backlog_ = std::min(next_backlog_, std::max(2 * unfinished_.size(), kLeastBacklog));
  if (unfinished_.size() < next_backlog_) return {};
  next_backlog_ *= 2;
  std::vector<Pinned> all;
  for (const auto& [id, command] : unfinished_) all.push_back(pinned(command));
  return all;
}

std::vector<Unsettled> CommandGraph::unsettled() {
  const Guard guard(mutex_);
  std::vector<Unsettled> commands;
  commands.reserve(unsettled_.size());
  for (const auto& [id, command] : unsettled_) {
    commands.push_back({pinned(command), command->evidence, command->failed});
  }
  return commands;
}

// Another thread may have settled some meanwhile. The caller's copies keep the events alive.
std::vector<StagedDevice*> CommandGraph::settle(std::span<Unsettled> commands) {
  const Guard guard(mutex_);
  const auto is_due = [](const Unsettled& next) { return !next.command->counters; };
  const std::span finished(commands.begin(),
                           std::stable_partition(commands.begin(), commands.end(), is_due));
  place(finished);
  std::vector<StagedDevice*> refuted;
  for (const Unsettled& next : finished) {
    DriverClock& clock = next.command->device->clock;
    if (clock.refuted && !std::exchange(clock.refutation_told, true)) {
      refuted.push_back(next.command->device);
      next.command->device->times_on_host = true;
    }
    next.command->before.clear();
    next.command->event = nullptr;
    unsettled_.erase(next.command->id);
  }
  return refuted;
}

}  // namespace clwitness::layer::repair
