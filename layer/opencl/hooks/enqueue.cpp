#include "layer/opencl/hooks/enqueue.h"

#include "layer/callers/callers.h"
#include "layer/core/command_writer.h"
#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/state/held_events.h"
#include "layer/opencl/state/kernel_facts.h"
#include "layer/opencl/state/objects.h"

// What is forced inline here lets the compiler fold a constant layout away; see launch_kernel.
namespace clwitness::layer {

[[gnu::always_inline]] inline void Enqueue::note_queue(EnqueueArguments arguments) {
  const CommandBufferEntry queues = arguments.queues();
  queue_handle_ = queues.first_queue;
  shape_.host_clock_counters = queues.queue_count > 1;
  queue_ = find_live_queue(queue_handle_);
  if (queue_ != nullptr) shape_.queue = queue_->id;
}

void Enqueue::note_memory(EnqueueArguments arguments) {
  const auto add = [&](cl_mem memory) {
    memory_[shape_.memory_count] = memory;
    shape_.memory_ids[shape_.memory_count++] = memory_id(memory);
  };
  for (unsigned bits = arguments.layout.memory; bits != 0; bits &= bits - 1) {
    add(arguments.pointer<cl_mem>(std::countr_zero(bits)));
  }
  const std::size_t list = arguments.layout.memory_list;
  if (list == 0 || arguments.words[list] == 0) return;
  const std::size_t count = std::min<std::uint64_t>(arguments.words[list - 1], kMaxShapeMemory);
  for (cl_mem memory : std::span(arguments.pointer<const cl_mem*>(list), count)) add(memory);
}

[[gnu::always_inline]] inline EventOrigin Enqueue::choose_event(EnqueueArguments arguments) const {
  const auto& [layout, words] = arguments;
  if (layout.event == 0) return EventOrigin::kNone;
  if (words[layout.event] != 0) return EventOrigin::kProgram;
  if (layout.event_required || queue_ == nullptr || !queue_->profiled()) return EventOrigin::kNone;
  if (queue_->refuses_events.load(std::memory_order_relaxed)) return EventOrigin::kRefused;
  return choice_.gets_event ? EventOrigin::kAdded : EventOrigin::kNone;
}

[[gnu::always_inline]] inline void Enqueue::note_request(EnqueueArguments arguments) try {
  const auto& [layout, words] = arguments;
  ThreadState& thread = call_.thread();
  call_.introduce_thread();
  note_queue(arguments);
  if (queue_ != nullptr &&
      (queue_->properties.load(std::memory_order_relaxed) & QueueState::kRecordable) != 0) {
    queue_ = nullptr;
    choice_.recorded = false;
    return;
  }
  if (!call_.recording()) return;

  shape_.function = call_.route().number;
  shape_.command_type = layout.type;
  shape_.outer_queue = thread.outer_queue;
  if (layout.kernel != 0) {
    const SharedKernelName& name = find_kernel(thread, arguments.pointer<cl_kernel>(layout.kernel));
    if (name != nullptr) shape_.kernel = name->key;
  }
  if (layout.bytes != 0) shape_.bytes = words[layout.bytes];
  if (layout.flags != 0) shape_.flags = words[layout.flags];
  if (layout.blocking != 0 && words[layout.blocking] != 0) {
    shape_.blocking = true;
    const bool drains = queue_ != nullptr && queue_->in_order() && drains_queue(layout.type);
    call_.waits_for(drains ? queue_ : nullptr);
    if (queue_ != nullptr) end_before_ = queue_->pending.end();
  }
  const bool has_event = layout.event != 0 && words[layout.event] != 0;
  if (queue_ != nullptr && (layout.kernel == 0 || shape_.kernel != 0)) {
    choice_ = choose_treatment(thread, shape_, *queue_, has_event);
  } else {
    choice_.gets_event = thread.sampler.adds_events();
  }
  if (thread.recording.settings.call_sites && !thread.caller_noted && thread.outer_queue == 0)
    note_caller(thread);
  if (!choice_.recorded) {
    if (has_event) shape_.event = EventOrigin::kProgram;
    return;
  }
  if (layout.memory != 0 || layout.memory_list != 0) note_memory(arguments);
  if (layout.wait_list != 0 && words[layout.wait_list] != 0) {
    waits_.look_up(words[layout.wait_list - 1],
                   arguments.pointer<const cl_event*>(layout.wait_list));
  }
  shape_.event = choose_event(arguments);
} catch (const std::bad_alloc&) {
  call_.stop_for_memory();
}

[[gnu::always_inline]] inline void Enqueue::note_extents(EnqueueArguments arguments) {
  const auto copy = [](const std::size_t* given, std::size_t count, Shape::Sizes& sizes) {
    for (std::size_t i = 0; given != nullptr && i < sizes.size(); ++i) {
      if (i < count) sizes[i] = given[i];
    }
  };
  const auto& [layout, words] = arguments;
  if (layout.range != 0) {
    const std::uint16_t dimensions = std::min<std::uint64_t>(words[layout.range], 3);
    const auto* local_size = arguments.pointer<const std::size_t*>(layout.range + 3);
    copy(arguments.pointer<const std::size_t*>(layout.range + 2), dimensions, shape_.size);
    copy(local_size, dimensions, shape_.local_size);
    shape_.extents = {local_size != nullptr ? Extents::kGlobalAndLocal : Extents::kGlobal,
                      dimensions};
  } else if (layout.region != 0) {
    copy(arguments.pointer<const std::size_t*>(layout.region), 3, shape_.size);
    shape_.extents = {Extents::kRegion, 3};
  }
}

[[gnu::always_inline]] inline void Enqueue::note_success(EnqueueArguments arguments) {
  const EnqueueLayout& layout = arguments.layout;
  event_ = shape_.event == EventOrigin::kProgram ? *arguments.pointer<cl_event*>(layout.event)
                                                 : added_event_;
  if (event_ == nullptr && shape_.event != EventOrigin::kNone) shape_.event = EventOrigin::kRefused;
  note_extents(arguments);

  if (queue_ == nullptr) {
    if (queue_handle_ == nullptr || !call_.recording()) return;
    queue_ = adopt_queue(call_.thread(), call_.driver(), queue_handle_);
    if (queue_ == nullptr) return;
    shape_.queue = queue_->id;
  }
  if (withdrawn_) queue_->refuses_events = true;
  if (!waits_.places().empty()) note_dependencies();
  if (layout.kernel != 0 && shape_.kernel == 0 && call_.recording()) {
    shape_.kernel = learn_kernel(call_.driver(), arguments.pointer<cl_kernel>(layout.kernel))->key;
  }
}

void Enqueue::note_dependencies() {
  for (const EventPlace& place : waits_.places()) {
    if (place.queue != queue_ || !queue_->in_order()) queue_->pending.add_dependency(place);
  }
}

ShapeDetails Enqueue::details(cl_kernel kernel) const {
  ShapeDetails details{.queue = queue_};
  if (shape_.kernel != 0) details.kernel = find_kernel(call_.thread(), kernel);
  if (details.kernel != nullptr && queue_ != nullptr && !shape_.failed) {
    record_kernel_facts(call_.thread(), call_.driver(), kernel, *details.kernel, queue_handle_,
                        *queue_->device, shape_);
  }
  for (std::size_t i = 0; !shape_.failed && i < shape_.memory_count; ++i) {
    details.memory[i] = describe_memory(call_.driver(), memory_[i], shape_.memory_ids[i]);
  }
  return details;
}

std::optional<std::uint64_t> Enqueue::hold_program_event(EventId id, std::uint8_t flags) {
  if (call_.next().clRetainEvent(event_) != CL_SUCCESS) return std::nullopt;
  std::uint64_t ordinal = 0;
  // Under the entry's lock, so that a collector on another thread finds the entry made.
  event_table.with_new_or_old(event_, [&](EventEntry& entry) {
    ordinal = queue_->pending.add(event_, id, flags | Pending::kShared);
    entry = {.id = id,
             .queue = queue_,
             .masked_on = queue_->forced() ? queue_->device : nullptr,
             .ordinal = ordinal,
             .held = true,
             .references = 1};
  });
  return ordinal;
}

[[gnu::always_inline]] inline void Enqueue::hold_event(EventId id, std::uint8_t flags,
                                                       std::optional<std::uint64_t>& ordinal) {
  if (queue_->profiled()) flags |= Pending::kProfiled;
  if (shape_.host_clock_counters) flags |= Pending::kSpansQueues;
  // Not returned, since copying an optional that was just made stalls the processor.
  if (shape_.event == EventOrigin::kProgram) {
    ordinal = hold_program_event(id, flags);
  } else {
    ordinal = queue_->pending.add(event_, id, flags);
  }
  note_busy(*queue_);
}

// Sees to it that the command's counters, and those of the commands before it, get collected.
[[gnu::always_inline]] inline void Enqueue::follow_command(EventId id, bool has_wait_list) {
  ThreadState& thread = call_.thread();
  std::optional<std::uint64_t> ordinal;
  if (event_ != nullptr) {
    const HostTime now = call_.times().returned;
    // The reference is for setting the callback, since another thread may collect the command.
    const bool watch = upkeep_due(*queue_, now) && do_upkeep(thread, *queue_, now) &&
                       !shape_.blocking && call_.next().clRetainEvent(event_) == CL_SUCCESS;
    hold_event(id, has_wait_list ? Pending::kGated : 0, ordinal);
    if (watch) watch_command(thread, event_, {queue_, ordinal.value_or(0)});
  }
  const bool is_fence =
      shape_.command_type == CL_COMMAND_MARKER || shape_.command_type == CL_COMMAND_BARRIER;
  if (is_fence && !has_wait_list) {
    queue_->fence_end.store(queue_->pending.end(), std::memory_order_relaxed);
  }
  charge_command(thread, shape_, call_.times());
  if (shape_.blocking) collect_after_blocking_call(thread, *queue_, end_before_, ordinal);
}

void Enqueue::give_up() {
  call_.thread().writer.count_unrecorded(1);
  if (event_ != nullptr && event_ == added_event_) call_.next().clReleaseEvent(event_);
  if (queue_ != nullptr) abandon_events(call_.thread(), *queue_);
}

[[gnu::always_inline]] inline void Enqueue::note_outcome(EnqueueArguments arguments,
                                                         cl_int result) try {
  if (result == CL_SUCCESS) {
    note_success(arguments);
  } else {
    shape_.failed = true;
  }
  const EventId id =
      write_command(call_.thread(), call_.times(), shape_, result, waits_.ids(), choice_.odds,
                    [&] { return details(arguments.pointer<cl_kernel>(arguments.layout.kernel)); });
  const bool has_wait_list = !waits_.ids().empty();
  waits_.pop();
  if (id == kUnknownEvent) return give_up();
  if (event_ != added_event_) count_event_references(call_.thread(), 1);
  if (queue_ != nullptr && result == CL_SUCCESS) follow_command(id, has_wait_list);
} catch (const std::bad_alloc&) {
  call_.stop_for_memory();
}

// It was to be only counted, so its entry was not timed.
void Enqueue::write_refused(cl_kernel kernel, cl_int result) {
  ThreadState& thread = call_.thread();
  const HostTime now = thread.stamp();
  shape_.failed = true;
  if (write_command(thread, {now, now}, shape_, result, {}, 0, [&] { return details(kernel); }) ==
      kUnknownEvent) {
    give_up();
  }
}

[[gnu::always_inline]] inline void Enqueue::note_counted(EnqueueArguments arguments,
                                                         cl_int result) try {
  if (queue_ == nullptr) return;
  const auto& [layout, words] = arguments;
  auto* const kernel = arguments.pointer<cl_kernel>(layout.kernel);
  if (result != CL_SUCCESS) return write_refused(kernel, result);
  if (shape_.event == EventOrigin::kProgram) {
    count_event_references(call_.thread(), 1);
    // An entry outlives its event when a callback never came.
    event_table.erase_if(*arguments.pointer<cl_event*>(layout.event),
                         [](const EventEntry&) { return true; });
  }
  note_extents(arguments);
  count_command(call_.thread(), shape_, [&] { return details(kernel); });
  if (shape_.blocking && queue_->pending.size() != 0) {
    collect_after_blocking_call(call_.thread(), *queue_, end_before_, std::nullopt);
  }
} catch (const std::bad_alloc&) {
  call_.stop_for_memory();
}

void Enqueue::count(EnqueueArguments arguments, cl_int result) noexcept {
  note_counted(arguments, result);
}

void Enqueue::prepare(EnqueueArguments arguments) noexcept { note_request(arguments); }

void Enqueue::record(EnqueueArguments arguments, cl_int result) noexcept {
  note_outcome(arguments, result);
}

namespace {

struct InlinedEnqueue : Enqueue {
  using Enqueue::Enqueue;
  [[gnu::always_inline]] void prepare(EnqueueArguments arguments) { note_request(arguments); }
  [[gnu::always_inline]] void record(EnqueueArguments arguments, cl_int result) {
    note_outcome(arguments, result);
  }
  [[gnu::always_inline]] void count(EnqueueArguments arguments, cl_int result) {
    note_counted(arguments, result);
  }
};

}  // namespace

cl_int launch_kernel(Call& call, decltype(&clEnqueueNDRangeKernel) real, cl_command_queue queue,
                     cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                     const std::size_t* global_size, const std::size_t* local_size,
                     cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  static constexpr EnqueueLayout kLayout =
      complete_layout({.type = CL_COMMAND_NDRANGE_KERNEL, .range = 2}, decltype(real){});
  return enqueue_as<InlinedEnqueue>(call, kLayout, real, queue, kernel, dimensions, offset,
                                    global_size, local_size, wait_count, wait_list, event);
}

}  // namespace clwitness::layer
