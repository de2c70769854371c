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

Outcome outcome_by_counters(const Command& command) {
  return std::ranges::any_of(command.counters, &Reading::has_value) ? Outcome::kTimed
                                                                    : Outcome::kUntimed;
}

Reading table_reading(bool present, DeviceTime value) {
  return present ? Reading{.value = value, .state = Reading::State::kValue} : Reading{};
}

}  // namespace

std::optional<EventKey> RecordDecoder::Writer::key_of(std::uint64_t reference) const {
  if (reference % 2 == 1) return reference >> 1;
  if (reference == 0 || reference >> 1 > next_event) return std::nullopt;
  return event_key(id, next_event - (reference >> 1));
}

RecordDecoder::RecordDecoder(TraceInfo& info, TraceObserver& observer,
                             std::uint64_t overwritten_until)
    : info_(info),
      observer_(observer),
      definitions_(info),
      window_(observer, info.commands),
      regions_(info.regions, observer),
      call_sites_(info.call_sites),
      overwritten_until_(overwritten_until != 0 ? host_time(overwritten_until) : kNoTime) {
  info_.begin = std::max<HostTime>(overwritten_until_, 0);
}

void RecordDecoder::finish() {
  regions_.finish(info_.end);
  window_.finish();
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
      return observer_.on_snapshot(snapshot);
    }
    case v1::Record::kTimerSample:
      return decode(time, record.timer_sample());
    case v1::Record::kTableRow:
      return decode(writer, record.table_row());
    case v1::Record::kSkipped:
      return decode(writer, time, record.skipped());
    case v1::Record::kGap:
      return window_.add_gap({time, record.gap().ended()});
    case v1::Record::kIsolation:
      return decode(writer, time, record.isolation());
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

// Commands keep their shapes alive, so a trace of ever new ones could take any amount of memory.
std::shared_ptr<const Shape> RecordDecoder::share(Shape shape) {
  const std::size_t bytes = sizeof(Shape) + shape.name.size() + shape.function.size() +
                            2 * shape.memory.size() * sizeof(Memory);
  limits::require(*shape_bytes_ + bytes, limits::kShapeBytes,
                  "bytes of command shapes held at once");
  *shape_bytes_ += bytes;
  return {new Shape(std::move(shape)), [total = shape_bytes_, bytes](const Shape* dead) {
            *total -= bytes;
            delete dead;
          }};
}

std::shared_ptr<const Shape> RecordDecoder::shape_in(Writer& writer, std::uint32_t number) {
  if (number >= writer.shapes.size() || !writer.shapes[number].shape) return nullptr;
  ShapeSlot& slot = writer.shapes[number];
  if (slot.queue_generation != definitions_.queue_generation()) {
    Shape renewed = *slot.shape;
    renewed.queue = definitions_.queue(slot.queue);
    slot = {share(std::move(renewed)), slot.queue, definitions_.queue_generation()};
  }
  return slot.shape;
}

std::vector<EventRef> RecordDecoder::events_of(const Writer& writer,
                                               const References& references) const {
  std::vector<EventRef> events;
  for (const std::uint64_t reference : references) {
    if (events.size() == limits::kWaitList) break;
    const auto key = writer.key_of(reference);
    if (const auto event = key ? window_.find_event(*key) : std::nullopt) events.push_back(*event);
  }
  return events;
}

void RecordDecoder::decode(Writer& writer, const v1::Shape& record) {
  const KernelSlot kernel =
      record.kernel() < writer.kernels.size() ? writer.kernels[record.kernel()] : KernelSlot{};
  slot_to_fill(writer, writer.shapes, record.slot()) = {
      share(definitions_.shape(record, kernel)), record.queue(), definitions_.queue_generation()};
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Enqueue& record) {
  std::vector<EventRef> wait_list = events_of(writer, record.wait_list());
  const EventKey key = writer.take_key();
  const CallSiteId call_site = std::exchange(writer.next_call_site, 0);
  if (is_overwritten(time)) return count_overwritten(1);
  auto shape = shape_in(writer, record.shape());
  if (!shape) {
    ++info_.commands.lost;
    return;
  }
  const bool has_event =
      shape->event == Shape::Event::kProgram || shape->event == Shape::Event::kAdded;
  Command& command = window_.add_command(key);
  command.shape = std::move(shape);
  command.thread = writer.thread;
  command.region = regions_.innermost(writer.thread);
  command.call_site = call_site;
  command.result = record.result();
  command.entered = entry_time(time, record.duration());
  command.returned = time;
  command.has_wait_list = record.wait_list_size() > 0;
  command.wait_list = std::move(wait_list);
  if (!has_event) command.outcome = Outcome::kUntimed;
  if (command.result != 0) command.outcome = Outcome::kFailed;
  window_.enqueued(command);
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

  const auto key = writer.key_of(record.event());
  Command* command = key ? window_.find_pending(*key) : nullptr;
  if (command == nullptr) return;
  if (record.abandoned()) {
    command->outcome = Outcome::kLost;
  } else {
    command->counters = counters;
    command->status = record.status();
    command->seen_done = time;
    command->outcome = record.status() != 0 ? Outcome::kFailed : outcome_by_counters(*command);
  }
  window_.completed(*key, *command);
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
  if (!record.name().empty()) call.name = model_text(record.name());
  if (v1::Call::Kind_IsValid(record.kind())) call.kind = static_cast<Call::Kind>(record.kind());
  if (call.kind == Call::Kind::kCreateUserEvent) {
    call.events = {window_.create_user_event(writer.take_key())};
  }
  if (!is_overwritten(time)) window_.add_call(std::move(call));
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::ProfilingQuery& record) {
  const auto key = writer.key_of(record.event());
  if (!key || record.counter() >= kCounterCount) return;
  Reading answer = table_reading(record.has_value(), record.value());
  if (record.result() != 0) answer = {.error = record.result(), .state = Reading::State::kFailed};
  window_.add_query(
      *key, {.counter = static_cast<Counter>(record.counter()),
             .answer = answer,
             .delivered = record.has_delivered() ? std::optional(record.delivered()) : std::nullopt,
             .thread = writer.thread,
             .entered = entry_time(time, record.duration()),
             .returned = time});
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Skipped& record) {
  limits::require(record.count(), limits::kTimeSpan - info_.skipped, "commands");
  if (is_overwritten(time)) return count_overwritten(record.count());
  info_.skipped += record.count();
  info_.commands.untimed += record.count();
  window_.add_skipped({.shape = record.has_shape() ? shape_in(writer, record.shape()) : nullptr,
                       .count = record.count(),
                       .thread = writer.thread,
                       .region = regions_.innermost(writer.thread),
                       .counted_at = time});
}

void RecordDecoder::decode(Writer& writer, HostTime time, const v1::Isolation& record) {
  const auto key = writer.key_of(record.event());
  Command* command = key ? window_.find_held(*key) : nullptr;
  if (command == nullptr) return;
  const auto narrowed = [](std::uint64_t cost) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(cost, UINT32_MAX));
  };
  command->isolation = {entry_time(time, record.duration()), time, narrowed(record.launch_cost()),
                        narrowed(record.launch_cost_error())};
}

void RecordDecoder::decode(HostTime time, const v1::Handshake& record) {
  Command* command = window_.find_held_by_id(record.command());
  const HostTime from = entry_time(time, record.duration());
  // After damage to the file, the number may name a later command.
  if (command == nullptr || command->outcome != Outcome::kPending || command->returned > from) {
    return;
  }
  command->running_from = from;
  command->running_until = time;
}

void RecordDecoder::decode(Writer& writer, const v1::CallSite& record) {
  CallSiteId& slot = slot_to_fill(writer, writer.call_sites, record.slot());
  CallSite site{model_text(record.function()), model_text(record.file()), record.line(),
                model_text(record.module()), record.address()};
  if (site != CallSite{}) slot = call_sites_.id_of(std::move(site)).value_or(0);
  writer.next_call_site = slot;
}

void RecordDecoder::decode(HostTime time, const v1::TimerSample& record) {
  const auto device = definitions_.device(record.device());
  if (!device) return;
  observer_.on_timer_sample(
      {*device, record.device_time(), entry_time(time, record.duration()), time});
}

void RecordDecoder::decode(Writer& writer, const v1::TableRow& row) {
  std::vector<EventRef> wait_list;
  for (const std::uint64_t earlier_row : row.wait_list()) {
    if (earlier_row >= writer.next_event || wait_list.size() == limits::kWaitList) continue;
    const auto event = window_.find_event(event_key(writer.id, earlier_row));
    if (event) wait_list.push_back(*event);
  }
  const Shape* last = last_row_shape_.get();
  if (last == nullptr || last->queue.id != row.queue() || last->type != row.command_type() ||
      last->name != row.name() || last->bytes != row.bytes() ||
      !std::ranges::equal(last->global_size, row.global_size()) ||
      !std::ranges::equal(last->local_size, row.local_size())) {
    last_row_shape_ = share(definitions_.shape(row));
  }

  Command& command = window_.add_command(writer.take_key());
  command.shape = last_row_shape_;
  command.entered = table_time(row.has_host_enter(), row.host_enter());
  command.returned = table_time(row.has_host_return(), row.host_return());
  command.seen_done = table_time(row.has_host_done(), row.host_done());
  command.counters = {
      table_reading(row.has_queued(), row.queued()), table_reading(row.has_submit(), row.submit()),
      table_reading(row.has_start(), row.start()), table_reading(row.has_end(), row.end()),
      table_reading(row.has_complete(), row.complete())};
  command.outcome = outcome_by_counters(command);
  command.has_wait_list = row.wait_list_size() > 0;
  command.wait_list = std::move(wait_list);
  window_.enqueued(command);
}

}  // namespace clwitness
