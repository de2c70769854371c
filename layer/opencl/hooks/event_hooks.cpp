#include "layer/opencl/hooks/event_hooks.h"

#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/unprofiled_answer.h"
#include "layer/opencl/state/held_events.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer {
namespace {

// A poll that repeats the event's last answer is only counted, or a spin would fill the trace.
// A long spin is recorded now and then, so that a hang shows.
void record_poll(Call& call, cl_event event, cl_int status) {
  constexpr HostTime kLongSpin = 50 * kMillisecond;
  const unsigned answer = std::clamp(status, -1, CL_QUEUED) + 2;
  EventEntry before{};
  event_table.with(event, [&](EventEntry& entry) {
    before = entry;
    entry.repeated_polls = entry.polled_status == answer ? entry.repeated_polls + 1 : 0;
    entry.polled_status = answer;
  });

  ThreadState& thread = call.thread();
  const CallTimes times{thread.spin.since != 0 ? thread.spin.since : call.times().entered,
                        call.times().returned};
  const bool news = before.id != kUnknownEvent && before.polled_status != answer;
  if (!news && (status <= CL_COMPLETE || times.returned - times.entered < kLongSpin)) {
    if (status > CL_COMPLETE) thread.spin.since = times.entered;
  } else {
    thread.spin = {};
    if (!news) event_table.with(event, [](EventEntry& entry) { entry.repeated_polls = 0; });
    write_call(thread.writer, times, call.route().number,
               {.kind = CallKind::kPoll,
                .events = {&before.id, 1},
                .status = status,
                .repeats = before.repeated_polls});
  }
  if (status <= CL_COMPLETE) {
    collect_after_report(thread, before.place(), {times.returned, status, false});
  }
}

// Some programs wait for a command by asking for a counter until they get it.
void record_query(Call& call, const QueryRecord& query) {
  Spin& spin = call.thread().spin;
  const bool refused = query.result == CL_PROFILING_INFO_NOT_AVAILABLE && !query.delivered;
  if (refused && spin.refused_event == query.event && spin.refused_counter == query.counter) return;
  spin = {.refused_counter = query.counter, .refused_event = refused ? query.event : kUnknownEvent};
  write_query(call.thread().writer, call.times(), query);
}

// The event's device, if the program did not ask for its counters but the layer did.
Device* masking_device(Call& call, cl_event event, const EventEntry& entry) {
  if (entry.id != kUnknownEvent) return entry.masked_on;
  if (event == nullptr) return nullptr;
  const Queue* queue = find_queue(
      query_value<cl_command_queue>(call.next().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE));
  return queue != nullptr && queue->forced() ? queue->device : nullptr;
}

}  // namespace

cl_event create_user_event(Call& call, decltype(&clCreateUserEvent) real, cl_context context,
                           cl_int* error_out) {
  ErrorCode error;
  cl_event event = call.timed(real, context, error.substitute(error_out));
  call.record([&] {
    if (!call.write({.kind = CallKind::kCreateUserEvent, .result = error.result(event)})) return;
    if (event != nullptr) count_event_references(call.thread(), 1);
    event_table.set(event, {.id = call.thread().writer.take_event(), .references = 1});
  });
  return event;
}

cl_int set_user_event(Call& call, decltype(&clSetUserEventStatus) real, cl_event event,
                      cl_int status) {
  const EventId id = event_table.get(event).id;
  const cl_int result = call.timed(real, event, status);
  call.record([&] {
    call.write(
        {.kind = CallKind::kSetUserEvent, .result = result, .events = {&id, 1}, .status = status});
    if (result == CL_SUCCESS && status < CL_COMPLETE) collect_after_failure(call.thread());
  });
  return result;
}

cl_int retain_event(Call& call, decltype(&clRetainEvent) real, cl_event event) {
  count_event_retain(event);
  count_event_references(call.thread(), 1);
  return call.forward(real, event);
}

cl_int release_event(Call& call, decltype(&clReleaseEvent) real, cl_event event) {
  // First, because afterwards the address may be another thread's event.
  count_event_release(event);
  count_event_references(call.thread(), -1);
  return call.forward(real, event);
}

cl_int set_event_callback(Call& call, decltype(&clSetEventCallback) real, cl_event event,
                          cl_int trigger, EventCallback function, void* data) {
  auto* callback =
      function != nullptr ? new (std::nothrow) ProgramCallback{function, data, trigger} : nullptr;
  if (callback == nullptr) return call.forward(real, event, trigger, function, data);
  if (const EventEntry entry = event_table.get(event); entry.masked_on != nullptr) {
    foresee_unprofiled_answer(call, *entry.masked_on, event);
  }
  expect_program_callback(event);
  cl_int result = CL_SUCCESS;
  if (callback->is_early()) {
    // Recorded, because the time that the callback takes becomes part of the command's wait.
    std::atomic<std::uint32_t>& owed = call.thread().recording.early_callbacks;
    ++owed;
    result = call.timed(real, event, trigger, run_program_callback, callback);
    if (result != CL_SUCCESS) --owed;
    call.record([&] { call.write({.kind = CallKind::kOther, .result = result}); });
  } else {
    result = call.forward(real, event, trigger, run_program_callback, callback);
  }
  if (result != CL_SUCCESS) {
    delete callback;
    retire_program_callback(event);
  }
  return result;
}

cl_int get_event_info(Call& call, decltype(&clGetEventInfo) real, cl_event event,
                      cl_event_info name, std::size_t room, void* value, std::size_t* size) {
  const bool has_room = value != nullptr && room >= sizeof(cl_uint);
  if (has_room && name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    if (call.in_gap() && !event_table.get(event).held) {
      return call.forward(real, event, name, room, value, size);
    }
    const cl_int result = call.timed(real, event, name, room, value, size);
    if (result == CL_SUCCESS) call.record([&] { record_poll(call, event, load<cl_int>(value)); });
    return result;
  }
  if (!has_room || name != CL_EVENT_REFERENCE_COUNT) {
    return call.forward(real, event, name, room, value, size);
  }

  call.record([&] { collect_event(call.thread(), event_table.get(event).place()); });
  // Before the call, since another thread may collect the event just after the driver's answer.
  const bool held = event_table.get(event).held;
  const cl_int result = call.forward(real, event, name, room, value, size);
  if (result == CL_SUCCESS && held) {
    store<cl_uint>(value, std::max(load<cl_uint>(value), 2U) - 1);
  }
  return result;
}

cl_int get_profiling_info(Call& call, decltype(&clGetEventProfilingInfo) real, cl_event event,
                          cl_profiling_info name, std::size_t room, void* value,
                          std::size_t* size) {
  const EventEntry entry = event_table.get(event);
  const ProfilingRequest request{event, name, room, value != nullptr};
  cl_int refusal = CL_SUCCESS;
  call.record([&] {
    // Never afterwards: the command might have completed only since the program's answer.
    collect_event(call.thread(), entry.place());
    if (Device* device = masking_device(call, event, entry)) {
      refusal = unprofiled_answer(call, *device, request);
    }
  });
  if (entry.id == kUnknownEvent &&
      call.thread().recording.has_gaps.load(std::memory_order_relaxed)) {
    return refusal != CL_SUCCESS ? refusal : call.forward(real, event, name, room, value, size);
  }
  const cl_int result = call.timed(
      [&] { return refusal != CL_SUCCESS ? refusal : real(event, name, room, value, size); });

  call.record([&] {
    QueryRecord query{.event = entry.id, .counter = request.counter(), .result = result};
    if (result == CL_SUCCESS && request.has_room()) query.value = load<cl_ulong>(value);
    query.delivered = call.thread().delivered;
    record_query(call, query);
  });
  return result;
}

}  // namespace clwitness::layer
