#include "tools/trace/record_decoder.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "tools/trace/definitions.h"
#include "tools/trace/event_names.h"
#include "tools/trace/fields.h"
#include "tools/trace/inferences.h"
#include "tools/trace/limits.h"
#include "tools/trace/record_cursor.h"
#include "tools/trace/region_stacks.h"

namespace clwitness {
namespace {

HostTime entry_time(HostTime returned, std::uint64_t duration) {
  limits::require(duration, limits::kTimeSpan, "nanoseconds in one call");
  return returned - static_cast<HostTime>(duration);
}

Outcome outcome_by_counters(const CommandColumns::Readings& counters) {
  return std::ranges::any_of(counters, &Reading::has_value) ? Outcome::kTimed : Outcome::kUntimed;
}

Reading reading_if(bool present, DeviceTime value) {
  return present ? Reading{.value = value, .state = Reading::State::kValue} : Reading{};
}

Reading failed_reading(std::int32_t error) {
  return {.error = error, .state = Reading::State::kFailed};
}

struct ShapeSlot {
  const Shape* shape;
  const Queue* queue;  // as last defined, which may be later than the shape
};

// What holds until the end of a chunk.
struct ChunkState {
  std::map<std::uint32_t, ShapeSlot> shapes;
  std::map<std::uint32_t, v1::Kernel> kernels;
  std::map<std::uint32_t, CallSiteId> call_sites;
  DeviceTime last_queued = 0;
};

struct Writer {
  std::uint32_t id;
  RecordCursor cursor;
  ChunkState chunk;
  std::uint32_t thread = 0;
  std::uint64_t next_event = 0;
  HostTime last_time = kNoTime;
  CallSiteId next_call_site = 0;
};

// Among equal times, a completion goes after the enqueue of another writer that it may refer to.
bool is_later(const Writer* a, const Writer* b) {
  const auto order = [](const Writer* writer) {
    const RecordCursor& cursor = writer->cursor;
    return std::tuple(cursor.time(), cursor.kind() == v1::Record::kCompletion, writer->id);
  };
  return order(a) > order(b);
}

class RecordDecoder {
 public:
  RecordDecoder(InputFile& file, const ChunkIndex& index, Progress* progress)
      : file_(file), progress_(progress) {
    info_.integrity = index.integrity;
    info_.commands.lost = index.unrecorded_commands + index.integrity.overwritten;
    std::uint64_t& origin = info_.process.host_origin = index.writers.empty() ? 0 : UINT64_MAX;
    for (const auto& [id, chunks] : index.writers) {
      writers_.push_back({id, RecordCursor(chunks)});
      origin = std::min(origin, chunks.front().head.start_time());
    }
    if (index.overwritten_until != 0) overwritten_until_ = host_time(index.overwritten_until);
    info_.begin = std::max<HostTime>(overwritten_until_, 0);
  }

  Table decode() && {
    std::priority_queue<Writer*, std::vector<Writer*>, decltype(&is_later)> waiting(is_later);
    for (Writer& writer : writers_) waiting.push(&writer);
    while (!waiting.empty()) {
      Writer* writer = waiting.top();
      waiting.pop();
      bool more = advance(*writer);
      while (more && (waiting.empty() || is_later(waiting.top(), writer))) more = advance(*writer);
      if (more) waiting.push(writer);
    }
    regions_.finish(info_.end);
    inferences_.finish();
    if (!budget_was_reached()) info_.process.budget.reset();
    if (earliest_row_ < 0) start_rows_at_zero();
    for (const CommandKind& kind : table_.kinds) {
      limits::require(kind.type_index + 1, limits::kCommandTypes, "command types");
    }
    return std::move(table_);
  }

 private:
  // Decodes the writer's current record, if any, and moves to the next. False at the end.
  bool advance(Writer& writer) {
    RecordCursor& cursor = writer.cursor;
    for (;;) {
      try {
        if (cursor.at_record() && !torn_) decode_record(writer);
        if (cursor.next_record()) return true;
      } catch (const protozero::exception&) {
        if (!cursor.chunk().cut) note_damage(info_.integrity, cursor.offset());
      }
      writer.chunk = {};
      if (!cursor.next_chunk(file_)) break;
      begin_chunk(writer, cursor.chunk());
    }
    const v1::Chunk& last = cursor.chunk().head;
    if (last.open_call() != 0 && !cursor.chunk().cut) {
      info_.open_calls.push_back({std::string(definitions_.function(last.open_call() & 1023)),
                                  writer.thread,
                                  host_time(last.start_time() + (last.open_call() >> 10))});
    }
    return false;
  }

  void begin_chunk(Writer& writer, const ChunkEntry& chunk) {
    if (progress_ != nullptr) progress_->advance(chunk.end - chunk.begin);
    writer.thread = chunk.head.thread();
    if (chunk.head.first_event() <= writer.next_event) return;
    const std::uint64_t missing = chunk.head.first_event() - writer.next_event;
    writer.next_event += missing;
    // The header counts what came before a ring's start or a truncation.
    if (is_known(overwritten_until_) && is_overwritten(writer.last_time)) return;
    if (info_.integrity.ring) {
      // It was copied while this writer went on. From here on, commands lack their neighbours.
      torn_ |= is_known(writer.last_time);
    } else {
      info_.commands.lost += missing;
      if (info_.integrity.damaged_parts == 0) note_damage(info_.integrity, chunk.begin);
    }
  }

  void decode_record(Writer& writer) {
    const RecordCursor& cursor = writer.cursor;
    const HostTime time = writer.last_time = rows_have_origin_ ? 0 : host_time(cursor.time());
    info_.end = std::max(info_.end, time);
    switch (cursor.kind()) {
      case v1::Record::kEnqueue:
        return add_enqueue(writer, time, Fields(cursor.body()));
      case v1::Record::kCompletion:
        return add_completion(writer, time, Fields(cursor.body()));
      case v1::Record::kCall:
        return add_call(writer, time, Fields(cursor.body()));
      case v1::Record::kProfilingQuery:
        return add_query(writer, time, Fields(cursor.body()));
      case v1::Record::kTableRow:
        if (!parse(row_, cursor.body())) throw protozero::exception();
        return add_row(writer, row_);
      default:
        if (!parse(record_, cursor.record())) throw protozero::exception();
        return add_rarer(writer, time, record_);
    }
  }

  void add_enqueue(Writer& writer, HostTime time, const Fields& record) {
    using Field = v1::Enqueue;
    const std::vector<EventRef> wait_list = events_of(writer, record, Field::kWaitListFieldNumber);
    const std::uint64_t event = writer.next_event++;
    const CallSiteId call_site = std::exchange(writer.next_call_site, 0);
    if (is_overwritten(time)) return count_overwritten(1);
    const Shape* shape = shape_in(writer, record.uint32(Field::kShapeFieldNumber));
    if (shape == nullptr) return info_.commands.add(Outcome::kLost);

    const std::int32_t result = record.sint32(Field::kResultFieldNumber);
    const bool has_event =
        shape->event == Shape::Event::kProgram || shape->event == Shape::Event::kAdded;
    const CommandId id = table_.add(*shape, result, wait_list);
    commands_.outcome.set(id, result != 0 ? Outcome::kFailed
                              : has_event ? Outcome::kPending
                                          : Outcome::kUntimed);
    commands_.has_wait_list.set(id, record.has(Field::kWaitListFieldNumber));
    commands_.thread.set(id, writer.thread);
    commands_.region.set(id, regions_.innermost(writer.thread));
    commands_.call_site.set(id, call_site);
    commands_.gaps_before.set(id, table_.gaps.size());
    commands_.entered.set(id, entry_time(time, record.uint64(Field::kDurationFieldNumber)));
    commands_.returned.set(id, time);
    commands_.odds.set(id, record.uint32(Field::kOddsFieldNumber));
    events_.add(writer.id, event, {id});
    if (result == 0 && shape->blocking && hands_data_to_host(shape->type)) {
      inferences_.known_done(id, time);
    }
  }

  static CommandColumns::Readings counters_of(const Fields& record, DeviceTime& last_queued) {
    using Field = v1::Completion;
    std::array<std::uint64_t, kCounterCount> differences{};
    std::array<std::uint64_t, kCounterCount> results{};
    const std::size_t count = record.read_into(Field::kCountersFieldNumber, differences);
    record.read_into(Field::kResultsFieldNumber, results);
    CommandColumns::Readings counters;
    DeviceTime value = last_queued;
    for (std::size_t i = 0; i < count; ++i) {
      value += static_cast<DeviceTime>(protozero::decode_zigzag64(differences[i]));
      if (i == kQueued) last_queued = value;
      if ((record.uint32(Field::kAbsentFieldNumber) >> i & 1) != 0) continue;
      if (results[i] != 0) {
        counters[i] = failed_reading(protozero::decode_zigzag32(results[i]));
      } else if ((record.uint32(Field::kUnwrittenFieldNumber) >> i & 1) != 0) {
        counters[i].state = Reading::State::kUnwritten;
      } else {
        counters[i] = reading_if(true, value);
      }
    }
    return counters;
  }

  void add_completion(Writer& writer, HostTime time, const Fields& record) {
    using Field = v1::Completion;
    const CommandColumns::Readings counters = counters_of(record, writer.chunk.last_queued);
    const CommandId id = command_of(writer, record.uint64(Field::kEventFieldNumber));
    if (id == kNoCommand || commands_.outcome[id] != Outcome::kPending) return;
    if (record.uint64(Field::kAbandonedFieldNumber) != 0) {
      return commands_.outcome.set(id, Outcome::kLost);
    }
    const std::int32_t status = record.sint32(Field::kStatusFieldNumber);
    commands_.set_readings(id, counters);
    commands_.status.set(id, status);
    commands_.seen_done.set(id, time);
    commands_.outcome.set(id, status != 0 ? Outcome::kFailed : outcome_by_counters(counters));
    inferences_.known_done(id, time);
  }

  void add_call(Writer& writer, HostTime time, const Fields& record) {
    using Field = v1::Call;
    const auto number = static_cast<int>(record.uint32(Field::kKindFieldNumber));
    const auto kind = static_cast<Call::Kind>(Field::Kind_IsValid(number) ? number : 0);
    const std::string name = model_text(record.bytes(Field::kNameFieldNumber));
    Call call{.kind = kind,
              .function = definitions_.function(record.uint32(Field::kFunctionFieldNumber), kind),
              .thread = writer.thread,
              .queue = definitions_.queue(record.uint32(Field::kQueueFieldNumber)).id,
              .result = record.sint32(Field::kResultFieldNumber),
              .status = record.sint32(Field::kStatusFieldNumber),
              .entered = entry_time(time, record.uint64(Field::kDurationFieldNumber)),
              .returned = time,
              .repeats = record.uint64(Field::kRepeatsFieldNumber),
              .events = events_of(writer, record, Field::kEventsFieldNumber),
              .region = regions_.innermost(writer.thread),
              .bytes = record.uint64(Field::kBytesFieldNumber),
              .program = record.uint64(Field::kProgramFieldNumber),
              .name = name};
    if (kind == Call::Kind::kCreateUserEvent) {
      call.events = {{user_events_++, true}};
      events_.add(writer.id, writer.next_event++, call.events[0]);
    }
    if (is_overwritten(time)) return;
    table_.add(call);
    inferences_.add(call);
  }

  void add_query(const Writer& writer, HostTime time, const Fields& record) {
    using Field = v1::ProfilingQuery;
    if (is_overwritten(time)) return;
    const std::size_t counter = record.uint32(Field::kCounterFieldNumber);
    ProfilingQuery query{.event = event_of(writer, record.uint64(Field::kEventFieldNumber)),
                         .counter = static_cast<Counter>(std::min(counter, kCounterCount)),
                         .answer = reading_if(record.has(Field::kValueFieldNumber),
                                              record.uint64(Field::kValueFieldNumber)),
                         .thread = writer.thread,
                         .entered = entry_time(time, record.uint64(Field::kDurationFieldNumber)),
                         .returned = time};
    if (const std::int32_t result = record.sint32(Field::kResultFieldNumber); result != 0) {
      query.answer = failed_reading(result);
    }
    if (record.has(Field::kDeliveredFieldNumber)) {
      query.delivered = record.uint64(Field::kDeliveredFieldNumber);
    }
    table_.add(query);
  }

  void add_rarer(Writer& writer, HostTime time, const v1::Record& record) {
    switch (record.body_case()) {
      case v1::Record::kProcess:
        return definitions_.define(record.process());
      case v1::Record::kDevice:
        return definitions_.define(record.device());
      case v1::Record::kQueue:
        return definitions_.define(record.queue());
      case v1::Record::kKernelFacts:
        return definitions_.define(record.kernel_facts());
      case v1::Record::kThread:
        writer.thread = record.thread().id();
        return definitions_.define(record.thread());
      case v1::Record::kKernel: {
        v1::Kernel& kernel = writer.chunk.kernels[record.kernel().slot()] = record.kernel();
        return kernel.set_name(model_text(kernel.name()));
      }
      case v1::Record::kShape:
        return add(writer, record.shape());
      case v1::Record::kCallSite:
        return add(writer, record.call_site());
      case v1::Record::kRegions:
        return regions_.move_to(writer.thread, time, record.regions());
      case v1::Record::kSkipped:
        return add(writer, time, record.skipped());
      case v1::Record::kCluster:
        return add(writer, time, record.cluster());
      case v1::Record::kGap:
        return add(time, record.gap());
      case v1::Record::kIsolation:
        return add(writer, time, record.isolation());
      case v1::Record::kHandshake:
        return add(time, record.handshake());
      case v1::Record::kTimerSample:
        return add(time, record.timer_sample());
      case v1::Record::kClockSnapshot:
        return table_.snapshots.push_back(definitions_.snapshot(
            entry_time(time, record.clock_snapshot().duration()), time, record.clock_snapshot()));
      case v1::Record::kHeldEvents:
        return table_.held_events.push_back({time, record.held_events().count()});
      case v1::Record::kIntervention: {
        const v1::Intervention::Kind kind = record.intervention().kind();
        info_.profile_refuted |= kind == v1::Intervention::KIND_PROFILE_REFUTED;
        info_.flush_supplied |= kind == v1::Intervention::KIND_FLUSH_SUPPLIED;
        return;
      }
      default:
        ++info_.integrity.unknown_records;
    }
  }

  void add(Writer& writer, const v1::Shape& record) {
    const Shape& shape = definitions_.shape(record, writer.chunk.kernels[record.kernel()]);
    writer.chunk.shapes[record.slot()] = {&shape, &definitions_.queue(record.queue())};
  }

  void add(Writer& writer, const v1::CallSite& record) {
    CallSiteId& slot = writer.chunk.call_sites[record.slot()];
    const CallSite site{model_text(record.function()), model_text(record.file()), record.line(),
                        model_text(record.module()), record.address()};
    if (site != CallSite{}) slot = table_.intern(site);
    writer.next_call_site = slot;
  }

  void add(Writer& writer, HostTime time, const v1::Skipped& record) {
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

  void add(const Writer& writer, HostTime time, const v1::Cluster& record) {
    limits::require(record.cost(), limits::kTimeSpan, "nanoseconds in one call");
    if (is_overwritten(time)) return;
    table_.clusters.push_back({writer.thread, entry_time(time, record.duration()), time,
                               static_cast<std::int64_t>(record.cost()), record.waited(),
                               record.drained_queue()});
  }

  // The gaps of several threads become one.
  void add(HostTime time, const v1::Gap& record) {
    if (!record.ended()) {
      if (open_gaps_++ == 0) table_.gaps.push_back({time, false});
    } else if (open_gaps_ == 0) {
      // Its beginning was overwritten.
      table_.gaps.assign({{0, false}, {time, true}});
    } else if (--open_gaps_ == 0) {
      table_.gaps.push_back({time, true});
    }
  }

  void add(const Writer& writer, HostTime time, const v1::Isolation& record) {
    const CommandId id = command_of(writer, record.event());
    if (id == kNoCommand) return;
    const auto narrowed = [](std::uint64_t cost) {
      return static_cast<std::int64_t>(std::min(cost, limits::kTimeSpan));
    };
    commands_.set_isolation(
        id, {entry_time(time, record.duration()), time, narrowed(record.launch_cost()),
             narrowed(record.launch_cost_error())});
  }

  void add(HostTime time, const v1::Handshake& record) {
    const CommandId id = record.command();
    const HostTime from = entry_time(time, record.duration());
    // After damage to the file, the number may name a later command.
    if (commands_.outcome[id] != Outcome::kPending || commands_.returned[id] > from) return;
    commands_.running_from.set(id, from);
    commands_.running_until.set(id, time);
  }

  void add(HostTime time, const v1::TimerSample& record) {
    const auto device = definitions_.device(record.device());
    if (!device) return;
    table_.timer_samples.push_back(
        {*device, record.device_time(), entry_time(time, record.duration()), time});
  }

  void add_row(Writer& writer, const v1::TableRow& row) {
    Command command{.shape = &definitions_.shape(row),
                    .has_wait_list = row.wait_list_size() > 0,
                    .entered = row.has_host_enter() ? row_time(row.host_enter()) : kNoTime,
                    .returned = row.has_host_return() ? row_time(row.host_return()) : kNoTime,
                    .seen_done = row.has_host_done() ? row_time(row.host_done()) : kNoTime};
    command.counters = {
        reading_if(row.has_queued(), row.queued()), reading_if(row.has_submit(), row.submit()),
        reading_if(row.has_start(), row.start()), reading_if(row.has_end(), row.end()),
        reading_if(row.has_complete(), row.complete())};
    command.outcome = outcome_by_counters(command.counters);
    for (const std::uint64_t earlier : row.wait_list()) {
      if (const auto event = events_.find(writer.id, earlier)) command.wait_list.push_back(*event);
    }
    const CommandId id = table_.add(command);
    events_.add(writer.id, writer.next_event++, {id});
    if (is_known(command.seen_done)) inferences_.known_done(id, command.seen_done);
  }

  HostTime row_time(std::uint64_t raw) {
    if (!std::exchange(rows_have_origin_, true)) info_.process.host_origin = raw;
    const HostTime time = host_time(raw);
    earliest_row_ = std::min(earliest_row_, time);
    info_.end = std::max(info_.end, time);
    return time;
  }

  // The first row of an imported table need not be the earliest.
  void start_rows_at_zero() {
    for (TimeColumn* times :
         {&commands_.entered, &commands_.returned, &commands_.seen_done, &commands_.implied_done}) {
      for (CommandId id = 0; id < commands_.size; ++id) {
        if (is_known((*times)[id])) times->set(id, (*times)[id] - earliest_row_);
      }
    }
    info_.process.host_origin += earliest_row_;
    info_.end -= earliest_row_;
  }

  // One that never was is no cause of untimed commands.
  bool budget_was_reached() const {
    for (CommandId id = 0; info_.commands.untimed > 0 && id < commands_.size; ++id) {
      if (commands_.odds[id] != 0) return true;
    }
    return info_.skipped > 0;
  }

  HostTime host_time(std::uint64_t raw) const {
    const std::uint64_t origin = info_.process.host_origin;
    limits::require(raw > origin ? raw - origin : origin - raw, limits::kTimeSpan,
                    "nanoseconds between host times");
    return static_cast<HostTime>(raw - origin);
  }

  bool is_overwritten(HostTime time) const { return time <= overwritten_until_; }

  void count_overwritten(std::uint64_t commands) {
    info_.commands.lost += commands;
    info_.integrity.overwritten += commands;
  }

  const Shape* shape_in(Writer& writer, std::uint32_t number) {
    const auto found = writer.chunk.shapes.find(number);
    if (found == writer.chunk.shapes.end()) return nullptr;
    ShapeSlot& slot = found->second;
    if (slot.shape->queue != *slot.queue) {
      Shape renewed = *slot.shape;
      renewed.queue = *slot.queue;
      slot.shape = &table_.intern(std::move(renewed));
    }
    return slot.shape;
  }

  // Chunk.first_event, in trace.proto, explains references.
  std::optional<EventRef> event_of(const Writer& writer, std::uint64_t reference) const {
    if (reference % 2 == 1) return events_.find(reference >> 1 & 0xffff, reference >> 17);
    return events_.find(writer.id, writer.next_event - (reference >> 1));
  }

  CommandId command_of(const Writer& writer, std::uint64_t reference) const {
    const auto event = event_of(writer, reference);
    return event && !event->user_event ? event->id : kNoCommand;
  }

  std::vector<EventRef> events_of(const Writer& writer, const Fields& record, int field) const {
    std::vector<EventRef> events;
    record.for_each(field, [&](std::uint64_t reference) {
      if (const auto event = event_of(writer, reference)) events.push_back(*event);
    });
    return events;
  }

  InputFile& file_;
  Progress* progress_;
  Table table_;
  TraceInfo& info_ = table_.info;
  CommandColumns& commands_ = table_.commands;
  Definitions definitions_{table_};
  Inferences inferences_{table_};
  RegionStacks regions_{table_};
  EventNames events_;
  std::vector<Writer> writers_;
  v1::Record record_;  // these two are kept for their memory
  v1::TableRow row_;
  HostTime overwritten_until_ = kNoTime;
  std::uint64_t open_gaps_ = 0;
  std::uint64_t user_events_ = 0;
  bool torn_ = false;
  bool rows_have_origin_ = false;
  HostTime earliest_row_ = 0;
};

}  // namespace

Table decode_records(InputFile& file, const ChunkIndex& index, Progress* progress) {
  return RecordDecoder(file, index, progress).decode();
}

}  // namespace clwitness
