#include "layer/opencl/hooks/enqueue.h"

#include "layer/core/command_records.h"
#include "layer/opencl/harvest/occasions.h"
#include "layer/opencl/state/objects.h"

// What is forced inline here lets the compiler fold a constant layout away; see launch_kernel.
namespace clwitness::layer {

[[gnu::always_inline]] inline void Enqueue::note_queue(EnqueueArguments arguments) {
  if (arguments.layout.command_buffer == 0) {
    queue_handle_ = arguments.pointer<cl_command_queue>(0);
  } else {
    CommandBufferEntry queues =
        command_buffer_table.get(arguments.pointer<void*>(arguments.layout.command_buffer));
    const auto* substitutes = arguments.pointer<const cl_command_queue*>(1);
    if (arguments.words[0] != 0 && substitutes != nullptr) {
      queues = {substitutes[0], static_cast<std::uint32_t>(arguments.words[0])};
    }
    queue_handle_ = queues.first_queue;
    shape_.host_clock_counters = queues.queue_count > 1;
  }
  queue_ = find_live_queue(call_.thread(), queue_handle_);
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
  Sampler& sampler = call_.thread().sampler;
  if (sampler.takes_all()) return EventOrigin::kAdded;
  const std::uint64_t kind = std::uint64_t{queue_->device->record.id} << 48 |
                             std::uint64_t{shape_.function} << 32 |
                             (shape_.kernel != nullptr ? shape_.kernel->number + 1 : 0);
  return sampler.choose(kind) ? EventOrigin::kAdded : EventOrigin::kNone;
}

[[gnu::always_inline]] inline void Enqueue::note_request(EnqueueArguments arguments) try {
  const auto& [layout, words] = arguments;
  ThreadState& thread = call_.thread();
  call_.introduce_thread();
  note_queue(arguments);
  if (!call_.recording()) return;

  shape_.function = call_.route().number;
  shape_.command_type = layout.type;
  if (layout.kernel != 0) {
    shape_.kernel = find_kernel(thread, arguments.pointer<cl_kernel>(layout.kernel));
  }
  if (layout.bytes != 0) shape_.bytes = words[layout.bytes];
  if (layout.flags != 0) shape_.flags = words[layout.flags];
  if (layout.memory != 0 || layout.memory_list != 0) note_memory(arguments);
  if (layout.blocking != 0 && words[layout.blocking] != 0) {
    shape_.blocking = true;
    call_.may_block();
  }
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
    const std::uint32_t dimensions = std::min<std::uint64_t>(words[layout.range], 3);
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
  for (const EventPlace& place : waits_.places()) {
    if (place.queue != queue_) queue_->add_upstream(place.queue);
  }
  if (layout.kernel != 0 && shape_.kernel == nullptr && call_.recording()) {
    shape_.kernel = learn_kernel(call_.driver(), arguments.pointer<cl_kernel>(layout.kernel));
  }
}

std::uint32_t Enqueue::add_shape(std::size_t following) {
  std::array<MemoryRecord, kMaxShapeMemory> memory;
  for (std::size_t i = 0; !shape_.failed && i < shape_.memory_count; ++i) {
    memory[i] = describe_memory(call_.driver(), memory_[i], shape_.memory_ids[i]);
  }
  ThreadState& thread = call_.thread();
  return thread.shapes.add(thread.writer, call_.times().returned, shape_,
                           std::span(memory).first(shape_.memory_count), following);
}

[[gnu::always_inline]] inline EventId Enqueue::write(cl_int result) {
  ThreadState& thread = call_.thread();
  const std::span<const EventId> wait_list = waits_.ids();
  const std::size_t bound = ChunkWriter::record_bound(body_bound_with_events(wait_list.size()));
  if (!thread.writer.reserve(bound)) return kUnknownEvent;
  std::uint32_t slot = thread.shapes.find(thread.writer, shape_);
  if (slot == ShapeSlots::kAbsent) slot = add_shape(bound);
  if (slot == ShapeSlots::kAbsent) return kUnknownEvent;
  thread.spin = {};
  return write_enqueue(thread.writer, call_.times(), slot, result, waits_.ids());
}

void Enqueue::hold_program_event(EventId id, std::uint8_t flags) {
  if (call_.next().clRetainEvent(event_) != CL_SUCCESS) return;
  // Under the entry's lock, so that a harvest by another thread finds the entry made.
  event_table.with_new_or_old(event_, [&](EventEntry& entry) {
    entry = {.id = id,
             .queue = queue_,
             .ordinal = queue_->pending.add(event_, id, flags | Pending::kShared),
             .held = true,
             .masked = queue_->forced(),
             .references = 1};
  });
}

[[gnu::always_inline]] inline void Enqueue::hold_event(EventId id) {
  const std::uint8_t flags = (queue_->profiled() ? Pending::kProfiled : 0) |
                             (shape_.host_clock_counters ? Pending::kSpansQueues : 0);
  if (shape_.event == EventOrigin::kProgram) return hold_program_event(id, flags);
  queue_->pending.add(event_, id, flags);
}

void Enqueue::give_up() {
  call_.thread().recording.file.count_unrecorded_command();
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
  const EventId id = write(result);
  waits_.pop();
  if (id == kUnknownEvent) return give_up();
  if (queue_ == nullptr) return;

  if (event_ != nullptr) hold_event(id);
  if (shape_.blocking) harvest_after_blocking_call(call_.thread(), *queue_);
  if (result == CL_SUCCESS && upkeep_due(*queue_, call_.times().returned)) {
    do_upkeep(call_.thread(), *queue_, call_.times().returned);
  }
} catch (const std::bad_alloc&) {
  call_.stop_for_memory();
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
