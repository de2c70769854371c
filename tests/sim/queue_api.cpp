// Queues, events, and the commands that only order others.

#include <algorithm>

#include "tests/sim/api.h"
#include "tests/sim/engine.h"

namespace clwitness::sim {
namespace {

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties bits,
                              std::vector<cl_queue_properties> list, cl_int* error) {
  if (std::ranges::count(context->devices, device) == 0) return refused(CL_INVALID_DEVICE, error);
  constexpr cl_command_queue_properties kRecordable = 1 << 30;  // Adreno's; it changes nothing here
  cl_command_queue_properties supported = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | kRecordable;
  if (!device->state.script.refuse_profiling) supported |= CL_QUEUE_PROFILING_ENABLE;
  if (bits & ~supported) return refused(CL_INVALID_QUEUE_PROPERTIES, error);

  Lane lane{&device->state, !(bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
  return created(new _cl_command_queue{{}, context, device, bits, std::move(list), std::move(lane)},
                 error);
}

cl_command_queue create_queue_from_list(cl_context context, cl_device_id device,
                                        const cl_queue_properties* properties, cl_int* error) {
  cl_command_queue_properties bits = 0;
  for (const cl_queue_properties* pair = properties; pair && *pair != 0; pair += 2) {
    if (pair[0] == CL_QUEUE_PROPERTIES) bits = pair[1];
  }
  return create_queue(context, device, bits, copy_properties(properties), error);
}

cl_int set_queue_property(cl_command_queue queue, cl_command_queue_properties bits, cl_bool enable,
                          cl_command_queue_properties* old) {
  if (bits & ~CL_QUEUE_PROFILING_ENABLE) return CL_INVALID_QUEUE_PROPERTIES;
  const auto before =
      enable ? queue->properties.fetch_or(bits) : queue->properties.fetch_and(~bits);
  if (old) *old = before;
  return CL_SUCCESS;
}

cl_int describe_queue(cl_command_queue queue, cl_uint name, Info info) {
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return info.of(queue->context.get());
    case CL_QUEUE_DEVICE:
      return info.of(queue->device);
    case CL_QUEUE_REFERENCE_COUNT:
      return info.of<cl_uint>(queue->references);
    case CL_QUEUE_PROPERTIES:
      return info.of(queue->properties.load());
    case CL_QUEUE_PROPERTIES_ARRAY:
      return info.list(queue->property_list);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int describe_event(cl_event event, cl_uint name, Info info) {
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return info.of(event->command->on_host_clock ? nullptr : event->queue.get());
    case CL_EVENT_CONTEXT:
      return info.of(event->context.get());
    case CL_EVENT_COMMAND_TYPE:
      return info.of(event->command->type);
    case CL_EVENT_REFERENCE_COUNT:
      return info.of<cl_uint>(event->references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return info.of(Engine::instance().status(*event->command));
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int describe_times(cl_event event, cl_uint name, Info info) {
  if (!event->profiled) return CL_PROFILING_INFO_NOT_AVAILABLE;
  const cl_uint counter = name - CL_PROFILING_COMMAND_QUEUED;
  if (counter >= kCounterCount) return CL_INVALID_VALUE;
  const Answer answer = Engine::instance().query(*event->command, static_cast<Counter>(counter));
  return answer.value ? info.of(*answer.value) : answer.result;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  if (std::count(events, events + count, nullptr) > 0) return CL_INVALID_EVENT;
  cl_int result = CL_SUCCESS;
  for (cl_uint index = 0; index < count; ++index) {
    if (Engine::instance().wait(*events[index]->command) < 0) {
      result = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
  }
  return result;
}

cl_int set_callback(cl_event event, cl_int trigger, void (*callback)(cl_event, cl_int, void*),
                    void* data) {
  if (!callback || trigger < CL_COMPLETE || trigger > CL_SUBMITTED) return CL_INVALID_VALUE;
  Engine::instance().when_done(event->command, [=, held = Held(event)](cl_int status) {
    callback(held.get(), status < 0 ? status : trigger, data);
  });
  return CL_SUCCESS;
}

cl_event create_user_event(cl_context context, cl_int* error) {
  auto command = std::make_shared<Command>(Command{.type = CL_COMMAND_USER, .submitted = true});
  return created(new _cl_event{{}, context, nullptr, std::move(command)}, error);
}

cl_int set_user_event(cl_event event, cl_int status) {
  if (event->command->type != CL_COMMAND_USER) return CL_INVALID_EVENT;
  if (status > CL_COMPLETE) return CL_INVALID_VALUE;
  return Engine::instance().set_user_event(*event->command, status);
}

template <cl_command_type type>
cl_int enqueue_ordering(cl_command_queue queue, cl_uint count, const cl_event* wait_list,
                        cl_event* event) {
  return enqueue(queue, {.type = type}, {count, wait_list, event});
}

void add_event_api(cl_icd_dispatch& table) {
  table.clRetainEvent = retain;
  table.clReleaseEvent = release;
  table.clGetEventInfo = get_info<describe_event>;
  table.clGetEventProfilingInfo = get_info<describe_times>;
  table.clWaitForEvents = wait_for_events;
  table.clSetEventCallback = set_callback;
  table.clCreateUserEvent = create_user_event;
  table.clSetUserEventStatus = set_user_event;

  table.clEnqueueMarkerWithWaitList = enqueue_ordering<CL_COMMAND_MARKER>;
  table.clEnqueueBarrierWithWaitList = enqueue_ordering<CL_COMMAND_BARRIER>;
  table.clEnqueueMarker = [](cl_command_queue queue, cl_event* event) {
    return event ? enqueue_ordering<CL_COMMAND_MARKER>(queue, 0, nullptr, event) : CL_INVALID_VALUE;
  };
  table.clEnqueueBarrier = [](cl_command_queue queue) {
    return enqueue_ordering<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr);
  };
  table.clEnqueueWaitForEvents = [](cl_command_queue queue, cl_uint count, auto events) {
    return enqueue_ordering<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
  };
}

}  // namespace

cl_int enqueue(cl_command_queue queue, Command command, const Events& events, cl_bool blocking) {
  if (!queue) return CL_INVALID_COMMAND_QUEUE;
  if ((events.count == 0) != (events.wait_list == nullptr)) return CL_INVALID_EVENT_WAIT_LIST;
  for (cl_uint index = 0; index < events.count; ++index) {
    if (!events.wait_list[index]) return CL_INVALID_EVENT_WAIT_LIST;
    command.wait_list.push_back(events.wait_list[index]->command);
  }

  const auto shared = std::make_shared<Command>(std::move(command));
  const cl_int result = Engine::instance().enqueue(queue->lane, shared, events.event != nullptr);
  if (result != CL_SUCCESS) return result;
  if (blocking && Engine::instance().wait(*shared) < 0) {
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  }
  if (events.event) {
    const bool profiled =
        queue->properties & CL_QUEUE_PROFILING_ENABLE || queue->device->state.script.always_profile;
    *events.event = new _cl_event{{}, queue->context, queue, shared, profiled};
  }
  return CL_SUCCESS;
}

void add_queue_api(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = [](auto context, auto device, auto bits, auto error) {
    return create_queue(context, device, bits, {}, error);
  };
  table.clCreateCommandQueueWithProperties = create_queue_from_list;
  table.clSetCommandQueueProperty = set_queue_property;
  table.clGetCommandQueueInfo = get_info<describe_queue>;
  table.clRetainCommandQueue = retain;
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    Engine::instance().flush();
    return release(queue);
  };
  table.clFlush = [](cl_command_queue) {
    Engine::instance().flush();
    return CL_SUCCESS;
  };
  table.clFinish = [](cl_command_queue queue) {
    Engine::instance().finish(queue->lane);
    return CL_SUCCESS;
  };
  add_event_api(table);
}

}  // namespace clwitness::sim
