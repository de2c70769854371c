#include "tools/trace/record_decoder.h"

#include <algorithm>
#include <utility>

#include "tools/trace/limits.h"

namespace clwitness {
namespace {

HostTime entry_time(HostTime returned, std::uint64_t duration) {
  limits::require(duration, limits::kTimeSpan, "nanoseconds in one call");
  return returned - static_cast<HostTime>(duration);
}

Outcome outcome_by_counters(const CommandColumns::Readings& counters) {
  return std::ranges::any_of(counters, &Reading::has_value) ? Outcome::kTimed : Outcome::kUntimed;
}

Reading table_reading(bool present, DeviceTime value) {
  return present ? Reading{.value = value, .state = Reading::State::kValue} : Reading{};
}

}  // namespace

RecordDecoder::RecordDecoder(Table& table, std::uint64_t overwritten_until)
    : table_(table),
      info_(table.info),
      definitions_(info_),
      inferences_(table),
      regions_(table),
      call_sites_(info_.call_sites),
      overwritten_until_(overwritten_until != 0 ? host_time(overwritten_until) : kNoTime) {
  info_.begin = std::max<HostTime>(overwritten_until_, 0);
}

void RecordDecoder::finish() {
  regions_.finish(info_.end);
  inferences_.finish();
  // A budget that was never reached is no cause of untimed commands.
  bool reached = info_.skipped > 0;
  for (CommandId id = 0; !reached && info_.commands.untimed > 0 && id < table_.commands.size;
       ++id) {
    reached = table_.commands.odds[id] != 0;
  }
  if (!reached) info_.process.budget.reset();
  if (table_has_origin_) start_table_at_zero();
  for (const CommandKind& kind : table_.kinds) {
    limits::require(kind.type_index + 1, limits::kCommandTypes, "command types");
  }
}

// The first row of an imported table need not be the earliest.
void RecordDecoder::start_table_at_zero() {
  CommandColumns& commands = table_.commands;
  const std::array columns = {&commands.entered, &commands.returned, &commands.seen_done,
                              &commands.implied_done};
  const auto for_each_time = [&](auto visit) {
    for (TimeColumn* column : columns) {
      for (CommandId id = 0; id < commands.size; ++id) {
        if (is_known((*column)[id])) visit(*column, id);
      }
    }
  };
  HostTime earliest = 0;
  for_each_time([&](TimeColumn& times, CommandId id) { earliest = std::min(earliest, times[id]); });
  for_each_time([&](TimeColumn& times, CommandId id) { times.set(id, times[id] - earliest); });
  info_.process.host_origin += earliest;
  info_.end -= earliest;
}

void RecordDecoder::count_overwritten(std::uint64_t commands) {
  info_.commands.lost += commands;
  info_.integrity.overwritten += commands;
}

void RecordDecoder::on_chunk(std::uint32_t writer_id, const ChunkEntry& chunk) {
  if (writers_.size() <= writer_id) writers_.resize(writer_id + 1);
  Writer& writer = writers_[writer_id];
  // The header counts what came before a ring's start or a truncation.
  const bool counted = is_known(overwritten_until_) && is_overwritten(writer.last_time);
  if (chunk.first_event > writer.next_event && !counted) {
    if (info_.integrity.ring) {
      // It was copied while this writer went on. From here on, commands lack their neighbours.
      torn_ |= is_known(writer.last_time);
    } else {
      info_.commands.lost += chunk.first_event - writer.next_event;
      if (info_.integrity.damaged_parts == 0) note_damage(info_.integrity, chunk.begin);
    }
  }
  writer.next_event = std::max(writer.next_event, chunk.first_event);
  writer.id = writer_id;
  writer.thread = chunk.thread;
  writer.last_queued = 0;
  clear_slots(writer);
}

void RecordDecoder::on_writer_end(std::uint32_t writer_id, const ChunkEntry& last_chunk) {
  Writer& writer = writers_[writer_id];
  clear_slots(writer);
  if (last_chunk.open_call == 0 || last_chunk.cut) return;
  info_.open_calls.push_back({definitions_.function(last_chunk.open_call & 1023), writer.thread,
                              host_time(last_chunk.start_time + (last_chunk.open_call >> 10))});
}

void RecordDecoder::on_record(std::uint32_t writer_id, std::uint64_t raw_time,
                              const v1::Record& record) {
  if (torn_) return;
  Writer& writer = writers_[writer_id];
  const HostTime time = writer.last_time = table_has_origin_ ? 0 : host_time(raw_time);
  info_.end = std::max(info_.end, time);
  switch (record.body_case()) {
    case v1::Record::kEnqueue:
      return decode(writer, time, record.enqueue());
    case v1::Record::kCompletion:
      return decode(writer, time, record.completion());
    case v1::Record::kCall:
      return decode(writer, time, record.call());
    case v1::Record::kProfilingQuery:
      return decode(writer, time, record.profiling_query());
    case v1::Record::kShape:
      return decode(writer, record.shape());
    case v1::Record::kKernel:
      slot_to_fill(writer, writer.kernels, record.kernel().slot()) = {
          model_text(record.kernel().name()), record.kernel().program(), record.kernel().build()};
      return;
    case v1::Record::kKernelFacts:
      if (auto facts = definitions_.facts(record.kernel_facts())) {
        table_.kernel_facts.push_back(std::move(*facts));
      }
      return;
    case v1::Record::kHeldEvents:
      return table_.held_events.push_back({time, record.held_events().count()});
    case v1::Record::kQueue:
      return definitions_.define(record.queue());
    case v1::Record::kDevice:
      return definitions_.define(record.device());
    case v1::Record::kThread:
      writer.thread = record.thread().id();
      return definitions_.define(record.thread());
    case v1::Record::kProcess:
      return definitions_.define(record.process());
    case v1::Record::kClockSnapshot: {
      ClockSnapshot snapshot = definitions_.snapshot(record.clock_snapshot());
      snapshot.before = entry_time(time, record.clock_snapshot().duration());
      snapshot.after = time;
      return table_.snapshots.push_back(snapshot);
    }
    case v1::Record::kTimerSample:
      return decode(time, record.timer_sample());
    case v1::Record::kTableRow:
      return decode(writer, record.table_row());
    case v1::Record::kSkipped:
      return decode(writer, time, record.skipped());
    case v1::Record::kGap:
      return decode(time, record.gap());
    case v1::Record::kCluster:
      return decode(writer, time, record.cluster());
    case v1::Record::kIsolation:
      return decode(writer, time, record.isolation());
    case v1::Record::kIntervention:
      info_.profile_refuted |=
          record.intervention().kind() == v1::Intervention::KIND_PROFILE_REFUTED;
      info_.flush_supplied |= record.intervention().kind() == v1::Intervention::KIND_FLUSH_SUPPLIED;
      return;
    case v1::Record::kHandshake:
      return decode(time, record.handshake());
    case v1::Record::kRegions:
      return regions_.move_to(writer.thread, time, record.regions());
    case v1::Record::kCallSite:
      return decode(writer, record.call_site());
    case v1::Record::BODY_NOT_SET:
      ++info_.integrity.unknown_records;
  }
}

HostTime RecordDecoder::host_time(std::uint64_t raw) const {
  const std::uint64_t origin = info_.process.host_origin;
  limits::require(raw > origin ? raw - origin : origin - raw, limits::kTimeSpan,
                  "nanoseconds between host times");
  return static_cast<HostTime>(raw - origin);
}

HostTime RecordDecoder::table_time(bool present, std::uint64_t raw) {
  if (!present) return kNoTime;
  if (!std::exchange(table_has_origin_, true)) info_.process.host_origin = raw;
  const HostTime time = host_time(raw);
  info_.end = std::max(info_.end, time);
  return time;
}

template <typename Slot>
Slot& RecordDecoder::slot_to_fill(Writer& writer, std::vector<Slot>& slots, std::uint32_t number) {
  limits::require(number + std::uint64_t{1}, limits::kSlots, "slots in a chunk");
  if (slots.size() <= number) {
    // A filled slot took bytes in the file, but those that it leaps over took none.
    writer.empty_slots += number - slots.size();
    empty_slots_ += number - slots.size();
    limits::require(empty_slots_, limits::kEmptySlots, "empty slots in use at once");
    slots.resize(number + 1);
  }
  return slots[number];
}

void RecordDecoder::clear_slots(Writer& writer) {
  empty_slots_ -= std::exchange(writer.empty_slots, 0);
  writer.shapes = std::vector<ShapeSlot>();
  writer.kernels = std::vector<KernelSlot>();
  writer.call_sites = std::vector<CallSiteId>();
}

const Shape* RecordDecoder::shape_in(Writer& writer, std::uint32_t number) {
  if (number >= writer.shapes.size() || !writer.shapes[number].shape) return nullptr;
  ShapeSlot& slot = writer.shapes[number];
  if (slot.queue_generation != definitions_.queue_generation()) {
    Shape renewed = *slot.shape;
    renewed.queue = definitions_.queue(slot.queue);
    slot = {&table_.intern(std::move(renewed)), slot.queue, definitions_.queue_generation()};
  }
  return slot.shape;
}

std::optional<EventRef> RecordDecoder::event_of(const Writer& writer,
                                                std::uint64_t reference) const {
  if (reference % 2 == 1) return events_.find(reference >> 1);
  if (reference == 0 || reference >> 1 > writer.next_event) return std::nullopt;
  return events_.find(event_key(writer.id, writer.next_event - (reference >> 1)));
}

CommandId RecordDecoder::command_of(const Writer& writer, std::uint64_t reference) const {
  const auto event = event_of(writer, reference);
  return event && !event->user_event ? event->id : kNoCommand;
}

std::vector<EventRef> RecordDecoder::events_of(const Writer& writer,
                                               const References& references) const {
  std::vector<EventRef> events;
  for (const std::uint64_t reference : references) {
    if (const auto event = event_of(writer, reference)) events.push_back(*event);
  }
  return events;
}

void RecordDecoder::decode(Writer& writer, const v1::Shape& record) {
  const KernelSlot kernel =
      record.kernel() < writer.kernels.size() ? writer.kernels[record.kernel()] : KernelSlot{};
  slot_to_fill(writer, writer.shapes, record.slot()) = {
      &table_.intern(definitions_.shape(record, kernel)), record.queue(),
      definitions_.queue_generation()};
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Enqueue& record) {
  std::vector<EventRef> wait_list = events_of(writer, record.wait_list());
  const EventKey key = writer.take_key();
  const CallSiteId call_site = std::exchange(writer.next_call_site, 0);
  if (is_overwritten(time)) return count_overwritten(1);
  const Shape* shape = shape_in(writer, record.shape());
  if (!shape) {
    ++info_.commands.lost;
    return;
  }
  const bool has_event =
      shape->event == Shape::Event::kProgram || shape->event == Shape::Event::kAdded;
  const CommandId id = table_.add({.shape = shape,
                                   .thread = writer.thread,
                                   .result = record.result(),
                                   .outcome = record.result() != 0 ? Outcome::kFailed
                                              : has_event          ? Outcome::kPending
                                                                   : Outcome::kUntimed,
                                   .has_wait_list = record.wait_list_size() > 0,
                                   .region = regions_.innermost(writer.thread),
                                   .call_site = call_site,
                                   .gaps_before = static_cast<std::uint32_t>(table_.gaps.size()),
                                   .entered = entry_time(time, record.duration()),
                                   .returned = time,
                                   .wait_list = std::move(wait_list)});
  table_.commands.odds.set(id, record.odds());
  events_.add(key, {id});
  if (record.result() == 0 && shape->blocking && hands_data_to_host(shape->type)) {
    inferences_.known_done(id, time);
  }
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Completion& record) {
  std::array<Reading, kCounterCount> counters;
  DeviceTime value = writer.last_queued;
  for (int i = 0; i < std::min<int>(record.counters_size(), kCounterCount); ++i) {
    value += static_cast<DeviceTime>(record.counters(i));
    if (i == kQueued) writer.last_queued = value;
    if ((record.absent() >> i & 1) != 0) continue;
    if (i < record.results_size() && record.results(i) != 0) {
      counters[i] = {.error = record.results(i), .state = Reading::State::kFailed};
    } else if ((record.unwritten() >> i & 1) != 0) {
      counters[i].state = Reading::State::kUnwritten;
    } else {
      counters[i] = {.value = value, .state = Reading::State::kValue};
    }
  }

  CommandColumns& commands = table_.commands;
  const CommandId id = command_of(writer, record.event());
  if (id == kNoCommand || commands.outcome[id] != Outcome::kPending) return;
  if (record.abandoned()) return commands.outcome.set(id, Outcome::kLost);
  commands.set_readings(id, counters);
  commands.status.set(id, record.status());
  commands.seen_done.set(id, time);
  commands.outcome.set(id, record.status() != 0 ? Outcome::kFailed : outcome_by_counters(counters));
  inferences_.known_done(id, time);
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Call& record) {
  Call call{.function = definitions_.function(record),
            .thread = writer.thread,
            .queue = definitions_.queue(record.queue()).id,
            .result = record.result(),
            .status = record.status(),
            .entered = entry_time(time, record.duration()),
            .returned = time,
            .repeats = record.repeats(),
            .events = events_of(writer, record.events()),
            .region = regions_.innermost(writer.thread),
            .bytes = record.bytes(),
            .program = record.program()};
  const std::string name = model_text(record.name());
  call.name = name;
  if (v1::Call::Kind_IsValid(record.kind())) call.kind = static_cast<Call::Kind>(record.kind());
  if (call.kind == Call::Kind::kCreateUserEvent) {
    call.events = {{user_events_++, true}};
    events_.add(writer.take_key(), call.events[0]);
  }
  if (is_overwritten(time)) return;
  table_.add(call);
  inferences_.add(call);
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::ProfilingQuery& record) {
  if (is_overwritten(time)) return;
  Reading answer = table_reading(record.has_value(), record.value());
  if (record.result() != 0) answer = {.error = record.result(), .state = Reading::State::kFailed};
  table_.add(ProfilingQuery{
      .event = event_of(writer, record.event()),
      .counter = static_cast<Counter>(std::min<std::size_t>(record.counter(), kCounterCount)),
      .answer = answer,
      .delivered = record.has_delivered() ? std::optional(record.delivered()) : std::nullopt,
      .thread = writer.thread,
      .entered = entry_time(time, record.duration()),
      .returned = time});
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Skipped& record) {
  limits::require(record.count(), limits::kTimeSpan - info_.skipped, "commands");
  const CallSiteId call_site = std::exchange(writer.next_call_site, 0);
  if (is_overwritten(time)) return count_overwritten(record.count());
  const Shape* shape = record.has_shape() ? shape_in(writer, record.shape()) : nullptr;
  if (shape == nullptr || !shape->inner) {
    info_.skipped += record.count();
    info_.commands.untimed += record.count();
  }
  const std::uint32_t thread = record.thread() != 0 ? record.thread() : writer.thread;
  table_.skipped.push_back(
      {shape, record.count(), thread, regions_.innermost(thread), call_site, time});
}

void RecordDecoder::decode(const Writer& writer, HostTime time, const v1::Cluster& record) {
  limits::require(record.cost(), limits::kTimeSpan, "nanoseconds in one call");
  if (is_overwritten(time)) return;
  table_.clusters.push_back({writer.thread, entry_time(time, record.duration()), time,
                             static_cast<std::int64_t>(record.cost()), record.waited(),
                             record.drained_queue()});
}

// The gaps of several threads become one.
void RecordDecoder::decode(HostTime time, const v1::Gap& record) {
  if (!record.ended()) {
    if (open_gaps_++ == 0) table_.gaps.push_back({time, false});
  } else if (open_gaps_ == 0) {
    // Its beginning was overwritten.
    table_.gaps.assign({{0, false}, {time, true}});
  } else if (--open_gaps_ == 0) {
    table_.gaps.push_back({time, true});
  }
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Isolation& record) {
  const CommandId id = command_of(writer, record.event());
  if (id == kNoCommand) return;
  const auto narrowed = [](std::uint64_t cost) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(cost, limits::kTimeSpan));
  };
  table_.commands.set_isolation(
      id, {entry_time(time, record.duration()), time, narrowed(record.launch_cost()),
           narrowed(record.launch_cost_error())});
}

void RecordDecoder::decode(HostTime time, const v1::Handshake& record) {
  CommandColumns& commands = table_.commands;
  const CommandId id = record.command();
  const HostTime from = entry_time(time, record.duration());
  // After damage to the file, the number may name a later command.
  if (commands.outcome[id] != Outcome::kPending || commands.returned[id] > from) return;
  commands.running_from.set(id, from);
  commands.running_until.set(id, time);
}

void RecordDecoder::decode(Writer& writer, const v1::CallSite& record) {
  CallSiteId& slot = slot_to_fill(writer, writer.call_sites, record.slot());
  CallSite site{model_text(record.function()), model_text(record.file()), record.line(),
                model_text(record.module()), record.address()};
  if (site != CallSite{}) slot = call_sites_.id_of(site);
  writer.next_call_site = slot;
}

void RecordDecoder::decode(HostTime time, const v1::TimerSample& record) {
  const auto device = definitions_.device(record.device());
  if (!device) return;
  table_.timer_samples.push_back(
      {*device, record.device_time(), entry_time(time, record.duration()), time});
}

void RecordDecoder::decode(Writer& writer, const v1::TableRow& row) {
  std::vector<EventRef> wait_list;
  for (const std::uint64_t earlier_row : row.wait_list()) {
    if (earlier_row >= writer.next_event) continue;
    const auto event = events_.find(event_key(writer.id, earlier_row));
    if (event) wait_list.push_back(*event);
  }
  const Shape* last = last_row_shape_;
  if (last == nullptr || last->queue.id != row.queue() || last->type != row.command_type() ||
      last->name != row.name() || last->bytes != row.bytes() ||
      !std::ranges::equal(last->global_size, row.global_size()) ||
      !std::ranges::equal(last->local_size, row.local_size())) {
    last_row_shape_ = &table_.intern(definitions_.shape(row));
  }

  Command command{.shape = last_row_shape_};
  command.entered = table_time(row.has_host_enter(), row.host_enter());
  command.returned = table_time(row.has_host_return(), row.host_return());
  command.seen_done = table_time(row.has_host_done(), row.host_done());
  command.counters = {
      table_reading(row.has_queued(), row.queued()), table_reading(row.has_submit(), row.submit()),
      table_reading(row.has_start(), row.start()), table_reading(row.has_end(), row.end()),
      table_reading(row.has_complete(), row.complete())};
  command.outcome = outcome_by_counters(command.counters);
  command.has_wait_list = row.wait_list_size() > 0;
  command.wait_list = std::move(wait_list);
  const CommandId id = table_.add(command);
  events_.add(writer.take_key(), {id});
  if (is_known(command.seen_done)) inferences_.known_done(id, command.seen_done);
}

}  // namespace clwitness
