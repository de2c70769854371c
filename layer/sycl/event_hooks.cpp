#include <algorithm>

#include "layer/sycl/collection.h"
#include "layer/sycl/hooks.h"

namespace clwitness::layer::sycl {
namespace {

// Null when the query failed or had no room for it.
template <typename Value>
const Value* answer_of(const Call& call) {
  const bool has_room = call[kQueryRoom] >= sizeof(Value);
  return call.result == kSuccess && has_room ? static_cast<const Value*>(call[kQueryValue])
                                             : nullptr;
}

void note_reusable_event(Call& call) {
  if (call.result != kSuccess) return;
  event_table.set(*call[kNewEvent], {.references = 1});
}

void count_event_reference(Call& call) {
  event_table.with(call[kEvent], [](EventEntry& entry) { ++entry.references; });
}

// Before the call, because afterwards the address may be another thread's event.
void drop_event_reference(Call& call) {
  EventPlace unshared;
  event_table.erase_if(call[kEvent], [&](EventEntry& entry) {
    if (--entry.references == 1) unshared = entry.place();
    return entry.references == 0;
  });
  if (unshared.queue != nullptr && unshared.queue->references == 0) {
    release_unshared(call.thread(), *unshared.queue, unshared.ordinal, unshared.ordinal + 1);
  }
}

void record_wait(Call& call) {
  forget_submit_time(call);
  call.waits_for(nullptr);
  if (call.in_gap() && call.events.places().empty()) return;
  call.write({.kind = CallKind::kWait, .result = call.result, .events = call.events.ids()});
  const std::span<const EventPlace> places = call.events.places();
  collect_after_wait(call.thread(), std::vector(places.begin(), places.end()));
}

void record_poll(Call& call) {
  const std::uint32_t name = call[kQueryName];
  if (name != runtime().constants().execution_status) return;
  const auto* answer = answer_of<std::uint32_t>(call);
  if (answer == nullptr) return;
  const std::int32_t status = runtime().trace_status(*answer);
  const EventPlace place = call.write_poll(event_table, call[kEvent], status);
  if (status <= 0 && place.queue != nullptr) collect_after_wait(call.thread(), {&place, 1});
}

// Never afterwards: the command might have completed only since the program's answer.
void collect_before_query(Call& call) {
  const EventPlace place = event_table.get(call[kEvent]).place();
  if (place.queue != nullptr) collect_after_wait(call.thread(), {&place, 1});
}

void record_counter_query(Call& call) {
  const EventId id = event_table.get(call[kEvent]).id;
  // The command is on a queue that is left to the OpenCL recorder, or its call was not understood.
  if (id == kUnknownEvent) return;
  const auto& counters = runtime().constants().counters;
  const auto counter = std::ranges::find(counters, call[kQueryName]);
  QueryRecord query{.event = id,
                    .counter = static_cast<std::uint32_t>(counter - counters.begin()),
                    .result = call.result};
  if (const auto* value = answer_of<std::uint64_t>(call)) query.value = *value;
  call.thread().spin = {};
  write_query(call.thread().writer, call.times(), query);
}

constexpr std::uint32_t kOnEvent = parameter_bits(kEvent);
constexpr std::uint32_t kEventQuery = parameter_bits(kEvent, kQueryName, kQueryRoom, kQueryValue);

}  // namespace

const Hook kCreateReusableEvent{.needs = parameter_bits(kNewEvent), .after = note_reusable_event};
const Hook kRetainEvent{kOnEvent, count_event_reference};
const Hook kReleaseEvent{kOnEvent, drop_event_reference};
const Hook kWaitForEvents{parameter_bits(kEventCount, kEvents), look_up_events, record_wait};
const Hook kQueryEvent{.needs = kEventQuery, .after = record_poll};
const Hook kQueryCounter{kEventQuery, collect_before_query, record_counter_query};

}  // namespace clwitness::layer::sycl
