#include "tools/durations/read_log.h"

namespace clwitness::durations {

WitnessStamp ReadCommand::stamp(Counter counter) const {
  WitnessStamp stamp{.command = id,
                     .type = row().type,
                     .name = row().name,
                     .counter = counter,
                     .earliest = entered,
                     .latest = done};
  if (read != 0) {
    stamp.reading = {.value = counter == from_counter() ? from : to,
                     .state = Reading::State::kValue};
  }
  return stamp;
}

ReadCommand* ReadLog::find(CommandId id) {
  for (; next_ <= id; ++next_) {
    if (ring_.size() < kHeld) {
      ring_.emplace_back();
    } else {
      pass_on(ring_[next_ % kHeld]);
    }
    ring_[next_ % kHeld] = {.id = next_};
  }
  return next_ - id <= kHeld ? &ring_[id % kHeld] : nullptr;
}

void ReadLog::pass_on(const ReadCommand& command) {
  if (any_read_ && command.series != nullptr) take_(command);
}

void ReadLog::add_reading(CommandId id, Counter counter, DeviceTime value) {
  ReadCommand* command = find(id);
  if (command == nullptr) return;
  any_read_ = true;
  const bool is_first = command->read == 0;
  command->read |= bit(counter);
  // START and END keep their places, even while only one of them has been read.
  const bool sets_from =
      counter == kStart || (!has(command->read, kStart) && counter == first_of(command->read));
  const bool sets_to =
      counter == kEnd || (!has(command->read, kEnd) && counter == last_of(command->read));
  if (is_first || sets_from) command->from = value;
  if (is_first || sets_to) command->to = value;
}

void ReadLog::add(const ProfilingQuery& query) {
  const Command& queried = *query.command;
  // An error that the program brought on itself is no reading; one that the driver owes is.
  const bool early = came_too_early(query);
  const bool owed = !early && queried.shape->queue.profiling == Queue::Profiling::kAsked &&
                    queried.outcome != Outcome::kFailed &&
                    query.answer.state != Reading::State::kAbsent;
  if (!query.delivered && !query.answer.has_value() && !owed) return;
  add_reading(queried.id, query.counter, query.delivered.value_or(query.answer.value));
  if (ReadCommand* command = find(queried.id)) {
    if (query.delivered) command->repaired |= bit(query.counter);
    command->too_early |= early && !query.delivered;
  }
}

void ReadLog::add_all_counters(const Command& command) {
  for (const Counter counter : kAllCounters) {
    const Reading& reading = command.counters[counter];
    if (reading.has_value()) add_reading(command.id, counter, reading.value);
  }
}

void ReadLog::finish() {
  for (CommandId id = next_ - ring_.size(); id < next_; ++id) pass_on(ring_[id % kHeld]);
}

bool came_too_early(const ProfilingQuery& query) {
  const Command& command = *query.command;
  if (command.shape->queue.profiling != Queue::Profiling::kAsked) return false;
  const Reading& settled = command.counters[query.counter];
  const bool complete = is_known(command.seen_done) && command.seen_done <= query.entered;
  const bool same_answer =
      settled.state == query.answer.state && settled.value == query.answer.value;
  if (complete || same_answer || query.answer.state == Reading::State::kAbsent) return false;
  // Without the final value, only a refusal shows that the query came too soon.
  return settled.has_value() || !query.answer.has_value();
}

}  // namespace clwitness::durations
