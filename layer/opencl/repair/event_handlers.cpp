#include "layer/opencl/repair/handlers.h"

namespace clwitness::layer::repair {
namespace {

// A callback of the program's. The graph keeps the event's entry until it has returned.
struct StagedCallback {
  CommandPtr command;
  cl_event event;
  cl_int trigger;
  EventFunction function;
  void* data;
  // Set when it goes through the CallbackThread, by when the driver may have let go of the event.
  std::unique_ptr<HeldEvent> hold;
};

void retire(StagedCallback* callback) {
  guarded([&] {
    graph().release(callback->event);
    delete callback;
  });
}

void call_program(StagedCallback* callback, cl_int status) {
  callback->function(callback->event, status, callback->data);
  retire(callback);
}

void post(StagedCallback* callback, cl_int status) {
  const auto deliver = [callback, status] { call_program(callback, status); };
  if (callback->command->device->flush_blocks) {
    graph().keep_for_flush(*callback->command->lane, deliver);
  } else {
    // The callback may be gone once it is posted.
    const std::shared_ptr<Lane> lane = callback->command->lane;
    lane->last_callback = stage_state->callbacks.post(deliver);
  }
}

void CL_CALLBACK on_program_callback(cl_event /*event*/, cl_int status, void* data) {
  auto* callback = static_cast<StagedCallback*>(data);
  bool posted = false;
  guarded([&] {
    if (callback->trigger == CL_COMPLETE && !exit_has_begun()) {
      note_status(callback->command, status, Evidence::kPrompt);
      settle();
    }
    if (!callback->hold) return;
    post(callback, status);
    posted = true;
  });
  if (!posted) call_program(callback, status);
}

// Waits for the commands that a user event has let go, so that each end is seen as it happens.
void time_released_commands() {
  if (!graph().oldest_runnable(true).command) return;
  const Turn::Ticket ticket = stage_state->turn.take();
  drain(Drain::kUntilTimed);
  stage_state->turn.pass_on(ticket);
  settle();
}

Word get_status(ProgramCall& call) {
  return forward_between(
      call, [&] { return graph().find(call.argument<cl_event>(0)); },
      [&](const EventState& state, Word result) {
        const CommandPtr& command = state.command;
        if (!command || !succeeded(result)) return;
        const auto status = load<cl_int>(call.argument<const void*>(3));
        if (!note_status(command, status, Evidence::kReported)) return;
        if (!state.flushed && !state.awaited && command->device->lazy.exchange(false)) {
          record_intervention(Intervention::kFlushSupplied);
        }
        if (status == CL_COMPLETE) graph().mark_awaited(command, Evidence::kReported);
        settle();
      });
}

// Another thread may let go of a reference during the call. A count that is then too low is the
// safer error, for a program that releases an event as often as the count says.
Word get_reference_count(ProgramCall& call) {
  cl_uint own = 0;
  return forward_between(
      call,
      [&] {
        CommandPtr command = graph().find(call.argument<cl_event>(0)).command;
        if (command) own = command->own_references;
        return command;
      },
      [&](const CommandPtr& command, Word result) {
        if (!command || !succeeded(result)) return;
        void* value = call.argument<void*>(3);
        own = std::max<cl_uint>(own, command->own_references);
        store<cl_uint>(value, std::max(load<cl_uint>(value), own + 1) - own);
      });
}

}  // namespace

Word on_create_user_event(ProgramCall& call) {
  const Word event = call.forward();
  if (event != 0) guarded([&] { graph().add_user_event(from_word<cl_event>(event)); });
  return event;
}

Word on_set_user_event(ProgramCall& call) {
  const auto status = call.argument<cl_int>(1);
  if (status > CL_COMPLETE) return call.forward();
  // First, because what waits for it may end before the driver returns.
  guarded([&] { graph().set_user_event(call.argument<cl_event>(0), status < 0); });
  const Word result = call.forward();
  if (succeeded(result) && may_wait()) guarded(time_released_commands);
  return result;
}

Word on_retain_event(ProgramCall& call) {
  guarded([&] { graph().retain(call.argument<cl_event>(0)); });
  return call.forward();
}

Word on_release_event(ProgramCall& call) {
  // First, because afterwards the address may be another thread's event.
  guarded([&] { graph().release(call.argument<cl_event>(0)); });
  return call.forward();
}

Word on_set_event_callback(ProgramCall& call) {
  const auto event = call.argument<cl_event>(0);
  const auto trigger = call.argument<cl_int>(1);
  const auto function = call.argument<EventFunction>(2);
  if (function == nullptr || trigger < CL_COMPLETE || trigger > CL_SUBMITTED) return call.forward();

  StagedCallback* callback = nullptr;
  bool posted = false;
  guarded([&] {
    const EventState state = graph().find(event);
    if (!state.command) return;
    // Where the program knows that the command is over, it gets what the bare driver does.
    const StagedDevice& device = *state.command->device;
    const bool ended = state.evidence >= Evidence::kReported;
    const bool deferred =
        device.times_on_host && !state.awaited && !state.failed && (ended || !device.flush_blocks);
    if (!deferred && trigger != CL_COMPLETE) return;
    callback = new StagedCallback{state.command, event, trigger, function, call.argument<void*>(3)};
    graph().retain(event);
    if (!deferred) return;
    callback->hold = std::make_unique<HeldEvent>(state.command, event, HeldEvent::Reference::kNew);
    if (!ended) return;
    post(callback, trigger);
    posted = true;
  });
  if (posted) return to_word(CL_SUCCESS);
  if (callback == nullptr) return call.forward();

  call.replace(2, &on_program_callback);
  call.replace(3, callback);
  const Word result = call.forward();
  if (!succeeded(result)) retire(callback);
  return result;
}

Word on_get_event_info(ProgramCall& call) {
  const auto name = call.argument<cl_event_info>(1);
  const bool has_room = call.words[3] != 0 && call.argument<std::size_t>(2) >= sizeof(cl_uint);
  if (has_room && name == CL_EVENT_COMMAND_EXECUTION_STATUS) return get_status(call);
  if (has_room && name == CL_EVENT_REFERENCE_COUNT) return get_reference_count(call);
  return call.forward();
}

}  // namespace clwitness::layer::repair
