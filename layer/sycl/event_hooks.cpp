#include <algorithm>

#include "layer/sycl/collection.h"
#include "layer/sycl/hooks.h"
#include "layer/sycl/submit_time.h"

namespace clwitness::layer::sycl {
namespace {

Handle named_event(const Call& call) { return call.argument<Handle>(Parameter::kEvent); }

// Null when the query failed or had no room for it.
template <typename Value>
const Value* answer_of(const Call& call) {
  const bool has_room = call.argument<std::size_t>(Parameter::kQueryRoom) >= sizeof(Value);
  return call.result == kSuccess && has_room ? call.argument<const Value*>(Parameter::kQueryValue)
                                             : nullptr;
}

void note_reusable_event(Call& call) {
  if (call.result != kSuccess) return;
  event_table.set(*call.argument<Handle*>(Parameter::kNewEvent), {.references = 1});
}

void count_event_reference(Call& call) {
  event_table.with(named_event(call), [](EventEntry& entry) { ++entry.references; });
}

// Before the call, because afterwards the address may be another thread's event.
void drop_event_reference(Call& call) {
  EventPlace unshared;
  event_table.erase_if(named_event(call), [&](EventEntry& entry) {
    if (--entry.references == 1 && entry.held) unshared = entry.place;
    return entry.references == 0;
  });
  auto* queue = static_cast<Queue*>(unshared.queue);
  if (queue != nullptr && queue->references == 0) {
    Collection(call).release_unshared(*queue, unshared.ordinal, unshared.ordinal + 1);
  }
}

void record_wait(Call& call) {
  forget_submit_time(call);
  call.waits = true;
  if (call.in_gap() && call.event_places.empty()) return;
  call.write({.kind = CallKind::kWait, .result = call.result, .events = call.event_ids});
  Collection(call).after_wait(call.event_places);
}

// A poll that repeats the event's last answer is only counted, or a spin would fill the trace.
void record_poll(Call& call) {
  const std::uint32_t name = call.argument<std::uint32_t>(Parameter::kQueryName);
  if (name != call.runtime->constants().execution_status) return;
  const auto* answer = answer_of<std::uint32_t>(call);
  if (answer == nullptr) return;
  const std::int32_t status = call.runtime->trace_status(*answer);

  EventEntry before{};
  bool repeated = true;
  event_table.with(named_event(call), [&](EventEntry& entry) {
    before = entry;
    repeated = entry.polled && entry.polled_status == status;
    entry.repeated_polls = repeated ? entry.repeated_polls + 1 : 0;
    entry.polled_status = static_cast<std::int8_t>(status);
    entry.polled = true;
  });
  Spin& spin = call.thread->spin;
  if (spin.since != 0) call.times.entered = spin.since;
  if (repeated) {
    spin.since = call.times.entered;
    return;
  }
  call.write({.kind = CallKind::kPoll,
              .events = {&before.id, 1},
              .status = status,
              .repeats = before.repeated_polls});
  if (status <= 0 && before.held) Collection(call).after_wait({&before.place, 1});
}

// Never afterwards: the command might have completed only since the program's answer.
void collect_before_query(Call& call) {
  const EventEntry entry = event_table.get(named_event(call));
  if (entry.held) Collection(call).after_wait({&entry.place, 1});
}

void record_counter_query(Call& call) {
  const EventId id = event_table.get(named_event(call)).id;
  // The command is on a queue that is left to the OpenCL recorder, or its call was not understood.
  if (id == kUnknownEvent) return;
  const auto& counters = call.runtime->constants().counters;
  const auto counter =
      std::ranges::find(counters, call.argument<std::uint32_t>(Parameter::kQueryName));
  QueryRecord query{.event = id,
                    .counter = static_cast<std::uint32_t>(counter - counters.begin()),
                    .result = call.result};
  if (const auto* value = answer_of<std::uint64_t>(call)) query.value = *value;
  call.thread->spin = {};
  write_query(call.thread->writer, call.times, query);
}

constexpr std::uint32_t kOnEvent = parameter_bits({Parameter::kEvent});
constexpr std::uint32_t kEventQuery = parameter_bits(
    {Parameter::kEvent, Parameter::kQueryName, Parameter::kQueryRoom, Parameter::kQueryValue});

}  // namespace

const Hook kCreateReusableEvent{.needs = parameter_bits({Parameter::kNewEvent}),
                                .after = note_reusable_event};
const Hook kRetainEvent{kOnEvent, count_event_reference};
const Hook kReleaseEvent{kOnEvent, drop_event_reference};
const Hook kWaitForEvents{parameter_bits({Parameter::kEventCount, Parameter::kEvents}),
                          look_up_events, record_wait};
const Hook kQueryEvent{.needs = kEventQuery, .after = record_poll};
const Hook kQueryCounter{kEventQuery, collect_before_query, record_counter_query};

}  // namespace clwitness::layer::sycl
