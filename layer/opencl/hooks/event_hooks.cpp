#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/bodies.h"

namespace clwitness::layer {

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
  const cl_int result = call.recorded(
      {.kind = CallKind::kSetUserEvent, .events = {&id, 1}, .status = status}, real, event, status);
  if (result == CL_SUCCESS && status < CL_COMPLETE)
    call.record([&] { collect_after_failure(call.thread()); });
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

cl_int get_event_info(Call& call, decltype(&clGetEventInfo) real, cl_event event,
                      cl_event_info name, std::size_t room, void* value, std::size_t* size) {
  const bool has_room = value != nullptr && room >= sizeof(cl_uint);
  if (has_room && name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    if (call.in_gap() && !event_table.get(event).held) {
      return call.forward(real, event, name, room, value, size);
    }
    const cl_int result = call.timed(real, event, name, room, value, size);
    if (result != CL_SUCCESS) return result;
    call.record([&] {
      const auto status = load<cl_int>(value);
      const EventPlace place = call.write_poll(event_table, event, status);
      if (status <= CL_COMPLETE)
        collect_after_report(call.thread(), place, {call.times().returned, status, false});
    });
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

}  // namespace clwitness::layer
