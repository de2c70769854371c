#include "tools/trace/command_window.h"

#include <algorithm>

namespace clwitness {
namespace {

constexpr std::size_t kHeldCommands = 1U << 15;
// Delivered commands stay for as long again, since held queries refer to them.
constexpr std::size_t kRingSize = 2 * kHeldCommands;
constexpr std::size_t kHeldCalls = 1U << 17;
constexpr std::size_t kHeldReferences = 1U << 20;
constexpr std::size_t kMaxStragglers = 1U << 17;
// Longer wait lists are dropped once delivered, and shortened in a straggler.
constexpr std::size_t kKeptWaitList = 8;

constexpr std::int32_t kWaitListFailed = -14;  // CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST

constexpr std::size_t kPrefetchedAhead = 4;

template <typename Object>
void prefetch(const Object& object) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t offset = 0; offset < sizeof(Object); offset += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset);
  }
}

}  // namespace

CommandWindow::Slot& CommandWindow::slot(CommandId id) { return ring_[id % kRingSize]; }

CommandWindow::QueueList& CommandWindow::queue_list(std::uint32_t queue) {
  if (last_queue_.second == nullptr || last_queue_.first != queue) {
    last_queue_ = {queue, &queues_[queue]};
  }
  return *last_queue_.second;
}

Command& CommandWindow::add_command(EventKey key) {
  while (next_id_ - delivered_ >= kHeldCommands || held_references_ > kHeldReferences) {
    deliver_next();
  }
  if (ring_.size() < kRingSize) {
    ring_.emplace_back();
  } else {
    keys_.forget(slot(next_id_).key);
  }
  // The ring is larger than the cache.
  if (ring_.size() == kRingSize) {
    prefetch(slot(next_id_ + kPrefetchedAhead));
    prefetch(slot(delivered_ + kPrefetchedAhead));
  }
  Slot& fresh = slot(next_id_);
  std::destroy_at(&fresh);
  ::new (&fresh) Slot{.command = {.id = next_id_, .stretch = stretch_}, .key = key};
  keys_.add(key, next_id_++);
  return fresh.command;
}

void CommandWindow::enqueued(Command& command) {
  held_references_ += command.wait_list.size();
  if (command.result != 0) return;
  QueueList& list = queue_list(command.shape->queue.id);
  (list.first == kNoCommand ? list.first : slot(list.last).next_on_queue) = command.id;
  list.last = command.id;
  if (command.shape->blocking) imply_done(command, command.returned);
  if (is_known(command.seen_done)) imply_done(command, command.seen_done);
}

Command* CommandWindow::find_pending(EventKey key) {
  Command* command = find_held(key);
  return command != nullptr && command->outcome == Outcome::kPending ? command : nullptr;
}

Command* CommandWindow::find_held(EventKey key) {
  const auto id = keys_.find(key);
  if (id && is_held(*id)) return &slot(*id).command;
  const auto straggler = stragglers_.find(key);
  return straggler != stragglers_.end() ? &straggler->second : nullptr;
}

void CommandWindow::completed(EventKey key, Command& command) {
  if (is_held(command.id)) {
    if (is_known(command.seen_done)) imply_done(command, command.seen_done);
    return;
  }
  if (!is_known(command.implied_done)) command.implied_done = command.seen_done;
  deliver(command);
  if (slot(command.id).command.id == command.id) slot(command.id).command = std::move(command);
  stragglers_.erase(key);
}

void CommandWindow::imply_done(Command& command, HostTime time) {
  const Queue& queue = command.shape->queue;
  if (!is_known(command.implied_done) && queue.in_order && queue.id != 0 && command.status == 0) {
    imply_queue_done(queue.id, command.id, command.entered, time);
  }
  if (!is_known(command.implied_done) || time < command.implied_done) command.implied_done = time;
}

// Of two enqueue calls that overlapped, either may have reached the queue first.
void CommandWindow::imply_queue_done(std::uint32_t queue, CommandId before, HostTime enqueued_by,
                                     HostTime time) {
  QueueList& list = queue_list(queue);
  for (; list.first < before; list.first = slot(list.first).next_on_queue) {
    Command& earlier = slot(list.first).command;
    if (is_known(enqueued_by) && earlier.returned > enqueued_by) return;
    if (!is_known(earlier.implied_done)) earlier.implied_done = time;
  }
}

std::optional<EventRef> CommandWindow::find_event(EventKey key) const {
  if (const auto id = keys_.find(key)) return EventRef{*id};
  if (const auto id = user_events_.find(key)) return EventRef{*id, true};
  const auto straggler = stragglers_.find(key);
  if (straggler != stragglers_.end()) return EventRef{straggler->second.id};
  return std::nullopt;
}

void CommandWindow::add_call(Call call) {
  if (call.result == 0 && call.kind == Call::Kind::kFinish && call.queue != 0) {
    imply_queue_done(call.queue, next_id_, call.entered, call.returned);
  }
  for (const EventRef& event : call.events) {
    if (call.result != 0) break;
    if (call.kind == Call::Kind::kSetUserEvent && event.user_event) {
      user_events_.set(event.id, call.entered, call.status < 0);
    } else if (call.kind == Call::Kind::kWait && !event.user_event && is_held(event.id)) {
      imply_done(slot(event.id).command, call.returned);
    }
  }
  const std::size_t references = call.events.size();
  hold({next_id_, std::move(call)}, references);
}

void CommandWindow::add_gap(Gap gap) {
  ++stretch_;
  hold({next_id_, gap}, 0);
}

void CommandWindow::add_query(EventKey key, const ProfilingQuery& query) {
  if (const auto id = keys_.find(key)) {
    hold({next_id_, HeldQuery{query, *id}}, 0);
  } else if (const auto event = user_events_.find(key)) {
    hold({next_id_, UserEventQuery{*event}}, 0);
  }
}

void CommandWindow::hold(HeldCall call, std::size_t references) {
  calls_.push_back(std::move(call));
  held_references_ += references;
  while (calls_.size() > kHeldCalls || held_references_ > kHeldReferences) deliver_next();
}

void CommandWindow::deliver_next() {
  if (!calls_.empty() && calls_.front().next_command <= delivered_) {
    deliver_call();
  } else {
    retire(slot(delivered_++));
  }
}

void CommandWindow::deliver_call() {
  if (const Call* call = std::get_if<Call>(&calls_.front().call)) {
    held_references_ -= call->events.size();
    observer_.on_call(*call);
  } else if (const Skipped* skipped = std::get_if<Skipped>(&calls_.front().call)) {
    observer_.on_skipped(*skipped);
  } else if (const Gap* gap = std::get_if<Gap>(&calls_.front().call)) {
    observer_.on_gap(*gap);
  } else if (const auto* asked = std::get_if<UserEventQuery>(&calls_.front().call)) {
    observer_.on_user_event_query(asked->event);
  } else {
    auto& [query, id] = std::get<HeldQuery>(calls_.front().call);
    query.command = &slot(id).command;
    if (query.command->id == id) observer_.on_query(query);
  }
  calls_.pop_front();
}

void CommandWindow::find_shared_counters(Slot& earlier) {
  const auto has_duration = [](const Command& command) {
    return command.shape->command_class != CommandClass::kSync &&
           command.counters[kStart].has_value() && command.counters[kEnd].has_value();
  };
  Command& first = earlier.command;
  if (!first.shape->queue.in_order || !has_duration(first)) return;
  for (CommandId id = earlier.next_on_queue; id != kNoCommand; id = slot(id).next_on_queue) {
    Command& next = slot(id).command;
    if (!has_duration(next)) continue;
    // Equal counters on a command that came after the first was over are stale, not shared.
    if (is_known(first.seen_done) && first.seen_done < next.entered) return;
    const DeviceTime start = first.counters[kStart].value;
    const DeviceTime end = first.counters[kEnd].value;
    if (start != end && next.counters[kStart].value == start && next.counters[kEnd].value == end) {
      first.shares_counters = next.shares_counters = true;
    }
    return;
  }
}

void CommandWindow::retire(Slot& retiring) {
  find_shared_counters(retiring);
  Command& command = retiring.command;
  held_references_ -= command.wait_list.size();
  QueueList& list = queue_list(command.shape->queue.id);
  if (list.first == command.id) list.first = retiring.next_on_queue;
  // A program may make queues without end.
  if (queues_.size() > kRingSize) {
    last_queue_ = {};
    std::erase_if(queues_, [](const auto& queue) { return queue.second.first == kNoCommand; });
  }

  if (command.outcome == Outcome::kPending && stragglers_.size() < kMaxStragglers) {
    if (command.wait_list.size() > kKeptWaitList) command.wait_list.resize(kKeptWaitList);
    stragglers_.emplace(retiring.key, command);
  } else {
    if (command.outcome == Outcome::kPending) command.outcome = Outcome::kLost;
    deliver(command);
  }
  if (command.wait_list.capacity() > kKeptWaitList) command.wait_list = std::vector<EventRef>();
}

bool CommandWindow::has_failed(EventRef event) {
  if (event.user_event) return user_events_.has_failed(event.id);
  const Command& awaited = slot(event.id).command;
  return awaited.id == event.id && awaited.status < 0;
}

void CommandWindow::deliver(Command& command) {
  for (const EventRef& event : command.wait_list) {
    if (event.user_event) {
      command.released = std::max(command.released, user_events_.set_at(event.id));
    }
    // Intel's CPU runtime calls a cancelled command complete. It has no times to give.
    if (command.outcome == Outcome::kTimed && command.counters[kStart].value == 0 &&
        has_failed(event)) {
      command.outcome = Outcome::kFailed;
      command.status = kWaitListFailed;
    }
  }
  if (!command.shape->inner) counts_.add(command.outcome);
  observer_.on_command(command);
}

void CommandWindow::finish() {
  std::vector<Command*> oldest_first;
  for (auto& [key, command] : stragglers_) oldest_first.push_back(&command);
  std::ranges::sort(oldest_first, {}, &Command::id);
  for (Command* command : oldest_first) deliver(*command);

  while (delivered_ < next_id_ || !calls_.empty()) {
    if (!calls_.empty() && calls_.front().next_command <= delivered_) {
      deliver_call();
    } else {
      find_shared_counters(slot(delivered_));
      deliver(slot(delivered_++).command);
    }
  }
}

}  // namespace clwitness
