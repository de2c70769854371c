#include "tools/table/table.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/iterator/counting_iterator.hpp>

namespace clwitness {
namespace {

std::size_t hash_of(const Shape& shape) {
  std::size_t hash =
      boost::hash_value(std::tie(shape.type, shape.queue.id, shape.name, shape.build, shape.program,
                                 shape.global_size, shape.local_size, shape.region, shape.bytes));
  for (const Memory& memory : shape.memory) boost::hash_combine(hash, memory.id);
  return hash;
}

// The key's number among the keys so far.
template <typename Key>
std::uint32_t number_of(std::map<Key, std::uint32_t>& numbers, Key key) {
  return numbers.try_emplace(std::move(key), numbers.size()).first->second;
}

// The name's place in a list, to which it is added once.
template <typename Name>
std::uint32_t place_of(std::map<Name, std::uint32_t>& places, std::vector<Name>& names,
                       const Name& name) {
  const auto [entry, is_new] = places.try_emplace(name, names.size());
  if (is_new) names.push_back(name);
  return entry->second;
}

}  // namespace

std::uint64_t first_row_from(const TimeColumn& times, std::uint64_t size, HostTime time) {
  using Row = boost::counting_iterator<std::uint64_t>;
  return *std::partition_point(Row(0), Row(size), [&](auto row) { return times[row] < time; });
}

const CommandKind& Table::kind_of(const Shape& shape) {
  CommandKind kind{shape.queue.device, shape.type, shape.name, shape.inner};
  kind.id = number_of(kind_ids_, kind);
  kind.type_index = number_of(type_indices_, shape.type);
  return kind.id < kinds.size() ? kinds[kind.id] : kinds.emplace_back(std::move(kind));
}

const Shape& Table::intern(Shape shape) {
  shape.command_class = class_of(shape.type);
  shape.kind = shape.queue.id != 0 ? &kind_of(shape) : nullptr;
  const std::uint32_t kind = shape.kind != nullptr ? shape.kind->id : UINT32_MAX;
  Variant variant{shape.program, shape.global_size, shape.local_size};
  shape.variant = number_of(variant_ids_, {kind, variant});
  if (shape.variant == variants.size()) variants.push_back(variant);
  // Without a local size, the driver chooses one from the global size.
  if (!variant.local_size.empty()) variant.global_size.clear();
  shape.binary = number_of(binary_ids_, {kind, shape.build, std::move(variant)});
  launched_.resize(binary_ids_.size());

  const std::size_t hash = hash_of(shape);
  for (auto [known, end] = shapes_by_hash_.equal_range(hash); known != end; ++known) {
    shape.id = known->second.id;
    if (shape == known->second) return known->second;
  }
  shape.id = shapes_.size();
  return *shapes_.emplace_back(&shapes_by_hash_.emplace(hash, std::move(shape))->second);
}

RegionId Table::intern(const Region& region) { return place_of(region_ids_, info.regions, region); }

CallSiteId Table::intern(const CallSite& site) {
  return place_of(call_site_ids_, info.call_sites, site);
}

CommandId Table::add(const Shape& shape, std::int32_t result, std::span<const EventRef> awaited) {
  const CommandId id = commands.size++;
  commands.shape.set(id, shape.id);
  commands.result.set(id, result);
  commands.wait_list.set(id, add_events(awaited));
  if (result != 0 || shape.kind == nullptr) return id;

  QueueCommands& queue = queues[shape.queue.id];
  if (queue.last == kNoCommand) {
    queue.first = id;
  } else {
    commands.next_on_queue.set(queue.last, id);
  }
  queue.last = id;
  if (!launched_[shape.binary] && shape.kind->is_kernel()) {
    launched_[shape.binary] = true;
    commands.first_launch.set(id, true);
  }
  return id;
}

CommandId Table::add(const Command& command) {
  const CommandId id = add(*command.shape, command.result, command.wait_list);
  commands.thread.set(id, command.thread);
  commands.region.set(id, command.region);
  commands.call_site.set(id, command.call_site);
  commands.gaps_before.set(id, command.gaps_before);
  commands.outcome.set(id, command.outcome);
  commands.status.set(id, command.status);
  commands.has_wait_list.set(id, command.has_wait_list);
  commands.shares_counters.set(id, command.shares_counters);
  commands.entered.set(id, command.entered);
  commands.returned.set(id, command.returned);
  commands.seen_done.set(id, command.seen_done);
  commands.implied_done.set(id, command.implied_done);
  commands.released.set(id, command.released);
  commands.running_from.set(id, command.running_from);
  commands.running_until.set(id, command.running_until);
  if (command.isolation) commands.set_isolation(id, *command.isolation);
  commands.set_readings(id, command.counters);
  return id;
}

Command Table::command(CommandId id) const {
  Command command{.id = id,
                  .shape = &shape_of(id),
                  .thread = commands.thread[id],
                  .result = commands.result[id],
                  .status = commands.status[id],
                  .outcome = commands.outcome[id],
                  .has_wait_list = commands.has_wait_list[id],
                  .shares_counters = commands.shares_counters[id],
                  .first_launch = commands.first_launch[id],
                  .region = commands.region[id],
                  .call_site = commands.call_site[id],
                  .gaps_before = commands.gaps_before[id],
                  .entered = commands.entered[id],
                  .returned = commands.returned[id],
                  .seen_done = commands.seen_done[id],
                  .implied_done = commands.implied_done[id],
                  .released = commands.released[id],
                  .running_from = commands.running_from[id],
                  .running_until = commands.running_until[id]};
  if (const HostTime began = commands.isolated_from[id]; is_known(began)) {
    command.isolation = {began, commands.isolated_until[id], commands.launch_cost[id],
                         commands.launch_cost_error[id]};
  }
#pragma GCC unroll 5
  for (const Counter counter : kAllCounters)
    command.counters[counter] = commands.reading(id, counter);
  if (command.has_wait_list) command.wait_list = wait_list(id);
  return command;
}

void Table::add(const Call& call) {
  const std::uint64_t index = calls.size++;
  calls.kind.set(index, call.kind);
  calls.function.set(index, text_id(call.function));
  calls.name.set(index, text_id(call.name));
  calls.thread.set(index, call.thread);
  calls.queue.set(index, call.queue);
  calls.region.set(index, call.region);
  calls.result.set(index, call.result);
  calls.status.set(index, call.status);
  calls.entered.set(index, call.entered);
  calls.returned.set(index, call.returned);
  calls.repeats.set(index, call.repeats);
  calls.events.set(index, add_events(call.events));
  calls.bytes.set(index, call.bytes);
  calls.program.set(index, call.program);
}

Call Table::call(std::uint64_t index) const {
  return {.kind = calls.kind[index],
          .function = texts_[calls.function[index]],
          .thread = calls.thread[index],
          .queue = calls.queue[index],
          .result = calls.result[index],
          .status = calls.status[index],
          .entered = calls.entered[index],
          .returned = calls.returned[index],
          .repeats = calls.repeats[index],
          .events = events(calls.events[index]),
          .region = calls.region[index],
          .bytes = calls.bytes[index],
          .program = calls.program[index],
          .name = texts_[calls.name[index]]};
}

void Table::add(const ProfilingQuery& query) {
  const std::uint64_t index = queries.size++;
  queries.event.set(index, query.event ? query.event->id : kNoCommand);
  queries.user_event.set(index, query.event && query.event->user_event);
  queries.counter.set(index, query.counter);
  queries.answer.set(index, query.answer.value);
  queries.answer_state.set(index, query.answer.state);
  queries.error.set(index, query.answer.error);
  queries.repaired.set(index, query.delivered.has_value());
  queries.delivered.set(index, query.delivered.value_or(0));
  queries.thread.set(index, query.thread);
  queries.entered.set(index, query.entered);
  queries.returned.set(index, query.returned);
}

ProfilingQuery Table::query(std::uint64_t index) const {
  ProfilingQuery query{
      .counter = queries.counter[index],
      .answer = {queries.answer[index], queries.error[index], queries.answer_state[index]},
      .thread = queries.thread[index],
      .entered = queries.entered[index],
      .returned = queries.returned[index]};
  if (const std::uint64_t event = queries.event[index]; event != kNoCommand) {
    query.event = {event, queries.user_event[index]};
  }
  if (queries.repaired[index]) query.delivered = queries.delivered[index];
  return query;
}

std::uint32_t Table::text_id(std::string_view text) {
  if (text.empty()) return 0;
  auto known = text_ids_.find(text);
  if (known == text_ids_.end()) {
    known = text_ids_.emplace(text, texts_.size()).first;
    texts_.emplace_back(known->first);
  }
  return known->second;
}

std::uint64_t Table::add_events(std::span<const EventRef> list) {
  if (list.empty()) return 0;
  const std::uint64_t place = event_lists_size_;
  event_lists_.set(event_lists_size_++, list.size());
  for (const EventRef& event : list) {
    event_lists_.set(event_lists_size_++, event.id * 2 + (event.user_event ? 1 : 0));
  }
  return place;
}

std::vector<EventRef> Table::events(std::uint64_t place) const {
  std::vector<EventRef> list(event_lists_[place]);
  for (EventRef& event : list) {
    const std::uint64_t packed = event_lists_[++place];
    event = {packed / 2, packed % 2 == 1};
  }
  return list;
}

}  // namespace clwitness
