#include <CL/cl.h>

#include "layer/callers/callers.h"
#include "layer/sycl/collection.h"
#include "layer/sycl/hooks.h"

namespace clwitness::layer::sycl {
namespace {

const SharedKernelName& name_of_kernel(const Call& call) {
  Handle handle = call[kKernel];
  return call.history.kernels.name_of(
      handle, [&] { return make_kernel_name(runtime().kernel_name(handle)); });
}

// The Level Zero adapters complete some commands of the runtime's own on the host. Their stamps are
// then no readings of any clock, and no program is given them.
bool is_signalled_by_host(const Call& call) {
  const Function& function = *call.signature.function;
  const Device& device = *call.queue->device;
  const bool is_plain_wait =
      function.command_type == CL_COMMAND_MARKER && call.events.ids().empty();
  return (is_plain_wait || (function.timing == Timing::kInternal && device.shares_host_memory)) &&
         device.record.backend == "level_zero";
}

bool has_counters(const Call& call) {
  const Timing timing = call.signature.function->timing;
  return timing == Timing::kTag ||
         (timing != Timing::kNone && call.queue->profiled() && !is_signalled_by_host(call));
}

EventOrigin choose_event(const Call& call) {
  if (open_captures != 0) return EventOrigin::kNone;
  if (call[kNewEvent] != nullptr) return EventOrigin::kProgram;
  if (!has_counters(call) || !call.queue->takes_events) return EventOrigin::kNone;
  return call.choice.gets_event ? EventOrigin::kAdded : EventOrigin::kNone;
}

void note_sizes(const Call& call, Shape& shape) {
  shape.bytes = call.or_zero(kBytes) + call.or_zero(kWidth) * call.or_zero(kHeight);
  if (call.has(kGlobalSize)) {
    shape.set_range(call[kDimensions], call[kGlobalSize], call[kLocalSize]);
  } else if (call.has(kRegion)) {
    shape.size = call[kRegion];
    shape.extents = {Extents::kRegion, 3};
  }
}

Shape shape_of(const Call& call) {
  Shape shape{.queue = call.queue->id,
              .function = call.function(),
              .blocking = call.or_zero(kBlocking),
              .command_type = call.signature.function->command_type,
              .kernel = call.has(kKernel) ? name_of_kernel(call)->key : 0};
  note_sizes(call, shape);
  return shape;
}

ShapeDetails details_of(const Call& call) {
  return {.queue = call.queue, .kernel = call.has(kKernel) ? name_of_kernel(call) : nullptr};
}

void prepare_command(Call& call) {
  ThreadState& thread = call.thread();
  Queue* queue = queue_table.get(call[kQueue]);
  if (queue == nullptr || queue->capturing) return;
  if (thread.recording.file.stopped()) return thread.writer.count_unrecorded(1);
  call.queue = queue;
  call.shape = shape_of(call);
  if (call.shape.blocking) call.blocks_on(queue, call.shape.command_type);
  look_up_events(call);
  const bool has_event = call[kNewEvent] != nullptr;
  thread.outer_choice = call.choice = choose_treatment(thread, call.shape, *queue, has_event);
  if (thread.recording.settings.call_sites) note_caller(thread);
  call.shape.event = choose_event(call);
  if (call.shape.event == EventOrigin::kAdded) {
    call[kNewEvent] = &call.added_event;
  }
  // What OpenCL sees of a command without counters, such as a native one, must count itself.
  const bool stands_for_inner = call.signature.function->timing != Timing::kNone;
  call.outer_queue = std::exchange(thread.outer_queue, stands_for_inner ? queue->id : 0);
}

// Gives the runtime its own argument back, and returns the event that the recorder is to hold.
Handle take_event(Call& call) {
  Handle*& argument = call[kNewEvent];
  const bool added = call.shape.event == EventOrigin::kAdded;
  if (added) argument = nullptr;
  if (call.result != kSuccess || call.shape.event == EventOrigin::kNone) return nullptr;
  if (added) return call.added_event;
  // An event that existed before is one that can be used again, so its counters are no command's.
  Handle event = *argument;
  const bool usable = event != nullptr && event_table.get(event).references == 0;
  return usable && runtime().retain_event(event) ? event : nullptr;
}

// Writes the command, and sees to it that its counters get collected.
void write_and_hold(Call& call, SubmitTime submit) {
  ThreadState& thread = call.thread();
  Queue& queue = *call.queue;
  Shape& shape = call.shape;
  Handle event = take_event(call);
  shape.failed = call.result != kSuccess;
  if (event == nullptr && !shape.failed) shape.event = EventOrigin::kNone;
  // The program's call began before the runtime read the clock, and perhaps compiled the kernel.
  const CallTimes times{submit.asked != 0 ? submit.asked : call.times().entered,
                        call.times().returned};
  const EventId id = write_command(thread, times, shape, call.result, call.events.ids(),
                                   call.choice.odds, [&] { return details_of(call); });
  if (id == kUnknownEvent) {
    if (event != nullptr) runtime().release_event(event);
    return release_all(thread);
  }
  charge_command(thread, shape, call.times());
  if (event == nullptr) return;

  const bool added = shape.event == EventOrigin::kAdded;
  for (const EventPlace& place : call.events.places()) {
    if (place.queue != &queue) queue.pending.add_dependency(place);
  }
  const EventEntry entry{.id = id,
                         .submit = submit,
                         .references = added ? 0U : 1U,
                         .timing = call.signature.function->timing};
  hold_event(queue, event, entry, has_counters(call));
}

void record_command(Call& call) {
  if (call.queue == nullptr) return;
  Queue& queue = *call.queue;
  call.thread().outer_queue = call.outer_queue;
  const SubmitTime submit = claim_submit_time(call);
  if (call.choice.recorded || call.result != kSuccess) {
    write_and_hold(call, submit);
  } else {
    count_command(call.thread(), call.shape, [&] { return details_of(call); });
  }
  if (call.shape.blocking)
    collect_after_wait(call.thread(), {{EventPlace{&queue, queue.pending.end() - 1}}});
  collect_after_enqueue(call.thread(), queue, call.times().returned);
}

}  // namespace

const Hook kEnqueue{parameter_bits(kQueue, kNewEvent), prepare_command, record_command};

const Hook kLaunchKernel{parameter_bits(kQueue, kNewEvent, kKernel, kDimensions, kGlobalSize,
                                        kLocalSize, kEventCount, kEvents),
                         prepare_command, record_command};

const Hook kCreateKernel{.after = [](Call& /*call*/) { ++kernel_generation; }};

}  // namespace clwitness::layer::sycl
