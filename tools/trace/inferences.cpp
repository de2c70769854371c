#include "tools/trace/inferences.h"

namespace clwitness {

void Inferences::known_done(CommandId id, HostTime time) {
  const HostTime known = commands_.implied_done[id];
  if (is_known(known) && known <= time) return;
  const Queue& queue = table_.shape_of(id).queue;
  if (!is_known(known) && queue.in_order && queue.id != 0 && commands_.status[id] == 0) {
    queue_done(queue.id, id, commands_.entered[id], time);
  }
  commands_.implied_done.set(id, time);
}

// Of two enqueue calls that overlapped, either may have reached the queue first.
void Inferences::queue_done(std::uint32_t queue, CommandId before, HostTime enqueued_by,
                            HostTime time) {
  const auto used = table_.queues.find(queue);
  if (used == table_.queues.end()) return;
  CommandId& last = last_implied_.try_emplace(queue, kNoCommand).first->second;
  for (CommandId id = last == kNoCommand ? used->second.first : commands_.next_on_queue[last];
       id < before; id = commands_.next_on_queue[id]) {
    if (is_known(enqueued_by) && commands_.returned[id] > enqueued_by) return;
    if (!is_known(commands_.implied_done[id])) commands_.implied_done.set(id, time);
    last = id;
  }
}

void Inferences::add(const Call& call) {
  if (call.result != 0) return;
  if (call.kind == Call::Kind::kFinish) {
    queue_done(call.queue, commands_.size, call.entered, call.returned);
  }
  for (const EventRef& event : call.events) {
    if (call.kind == Call::Kind::kSetUserEvent && event.user_event) {
      const HostTime set = user_event_set_[event.id];
      user_event_set_.set(event.id, is_known(set) ? std::min(set, call.entered) : call.entered);
      if (call.status < 0) user_event_failed_.set(event.id, true);
    } else if (call.kind == Call::Kind::kWait && !event.user_event) {
      known_done(event.id, call.returned);
    }
  }
}

void Inferences::apply_wait_list(CommandId id) {
  constexpr std::int32_t kWaitListFailed = -14;  // CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
  for (const auto [event, user_event] : table_.wait_list(id)) {
    if (user_event) {
      commands_.released.set(id, std::max(commands_.released[id], user_event_set_[event]));
    }
    // Intel's CPU runtime calls a cancelled command complete. It has no times to give.
    const bool cancelled = user_event ? user_event_failed_[event] : commands_.status[event] < 0;
    if (cancelled && commands_.outcome[id] == Outcome::kTimed &&
        commands_.counter[kStart][id] == 0) {
      commands_.outcome.set(id, Outcome::kFailed);
      commands_.status.set(id, kWaitListFailed);
    }
  }
}

void Inferences::find_shared_counters(CommandId first) {
  CommandId earlier = kNoCommand;
  std::pair<DeviceTime, DeviceTime> earlier_counters;
  for (CommandId id = first; id != kNoCommand; id = commands_.next_on_queue[id]) {
    const Shape& shape = table_.shape_of(id);
    const Reading start = commands_.reading(id, kStart);
    const Reading end = commands_.reading(id, kEnd);
    if (shape.command_class == CommandClass::kSync || !start.has_value() || !end.has_value()) {
      continue;
    }
    const std::pair counters(start.value, end.value);
    if (counters == earlier_counters && start.value != end.value && shape.queue.in_order) {
      // Equal counters on a command that came after the first was over are stale, not shared.
      const HostTime over = commands_.seen_done[earlier];
      if (!is_known(over) || over >= commands_.entered[id]) {
        commands_.shares_counters.set(earlier, true);
        commands_.shares_counters.set(id, true);
      }
    }
    earlier = id;
    earlier_counters = counters;
  }
}

void Inferences::finish() {
  for (CommandId id = 0; id < commands_.size; ++id) {
    if (commands_.has_wait_list[id]) apply_wait_list(id);
    if (!table_.shape_of(id).inner) table_.info.commands.add(commands_.outcome[id]);
  }
  for (const auto& [queue, commands] : table_.queues) find_shared_counters(commands.first);
}

}  // namespace clwitness
