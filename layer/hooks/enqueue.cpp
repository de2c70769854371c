#include "layer/hooks/enqueue.h"

#include "layer/harvest/occasions.h"
#include "layer/state/objects.h"

namespace clwitness::layer {

inline void Enqueue::find_queue_handle() {
  if (layout_.command_buffer == 0) {
    queue_handle_ = pointer<cl_command_queue>(0);
    return;
  }
  CommandBufferEntry queues = command_buffer_table.get(pointer<void*>(layout_.command_buffer));
  const auto* substitutes = pointer<const cl_command_queue*>(1);
  if (words_[0] != 0 && substitutes != nullptr) {
    queues = {substitutes[0], static_cast<std::uint32_t>(words_[0])};
  }
  queue_handle_ = queues.first_queue;
  shape_.host_clock_counters = queues.queue_count > 1;
}

void Enqueue::note_memory() {
  const auto add = [&](cl_mem memory) {
    memory_[shape_.memory_count] = memory;
    shape_.memory_ids[shape_.memory_count++] = memory_id(memory);
  };
  for (unsigned bits = layout_.memory; bits != 0; bits &= bits - 1) {
    add(pointer<cl_mem>(std::countr_zero(bits)));
  }
  const auto* list =
      layout_.memory_list != 0 ? pointer<const cl_mem*>(layout_.memory_list) : nullptr;
  if (list == nullptr) return;
  const std::size_t count =
      std::min<std::uint64_t>(words_[layout_.memory_list - 1], kMaxShapeMemory);
  for (cl_mem memory : std::span(list, count)) add(memory);
}

inline EventOrigin Enqueue::choose_event() const {
  if (layout_.event == 0) return EventOrigin::kNone;
  if (words_[layout_.event] != 0) return EventOrigin::kProgram;
  if (layout_.event_required || queue_ == nullptr || !queue_->profiled()) return EventOrigin::kNone;
  if (queue_->refuses_events.load(std::memory_order_relaxed)) return EventOrigin::kRefused;
  const std::uint64_t kind = std::uint64_t{queue_->device->record.id} << 48 |
                             std::uint64_t{shape_.function} << 32 |
                             (shape_.kernel != nullptr ? shape_.kernel->number + 1 : 0);
  return call_.thread().sampler.choose(kind) ? EventOrigin::kAdded : EventOrigin::kNone;
}

void Enqueue::prepare() noexcept {
  call_.record([&] {
    find_queue_handle();
    queue_ = find_live_queue(call_.thread(), queue_handle_);
    if (!call_.recording()) return;

    shape_.function = call_.route().number;
    shape_.command_type = layout_.type;
    if (layout_.kernel != 0)
      shape_.kernel = find_kernel(call_.thread(), pointer<cl_kernel>(layout_.kernel));
    if (layout_.bytes != 0) shape_.bytes = words_[layout_.bytes];
    if (layout_.flags != 0) shape_.flags = words_[layout_.flags];
    if (layout_.memory != 0 || layout_.memory_list != 0) note_memory();
    if (layout_.blocking != 0 && words_[layout_.blocking] != 0) {
      shape_.blocking = true;
      call_.may_block();
    }
    if (layout_.wait_list != 0 && words_[layout_.wait_list] != 0) {
      waits_.look_up(words_[layout_.wait_list - 1], pointer<const cl_event*>(layout_.wait_list));
    }
    shape_.event = choose_event();
  });
}

inline void Enqueue::note_extents() {
  const auto copy = [&](std::size_t argument, std::array<std::uint64_t, 3>& sizes) {
    const auto* given = pointer<const std::size_t*>(argument);
    for (std::size_t i = 0; given != nullptr && i < shape_.dimensions; ++i) sizes[i] = given[i];
    return given != nullptr;
  };
  if (layout_.range != 0) {
    shape_.dimensions = std::min<std::uint64_t>(words_[layout_.range], 3);
    copy(layout_.range + 2, shape_.size);
    shape_.extents = copy(layout_.range + 3, shape_.local_size) ? Shape::Extents::kGlobalAndLocal
                                                                : Shape::Extents::kGlobal;
  } else if (layout_.region != 0) {
    shape_.dimensions = 3;
    shape_.extents = Shape::Extents::kRegion;
    copy(layout_.region, shape_.size);
  }
}

inline void Enqueue::note_success() {
  shape_.succeeded = true;
  if (shape_.event == EventOrigin::kProgram) event_ = *pointer<cl_event*>(layout_.event);
  if (shape_.event == EventOrigin::kAdded) event_ = added_event_;
  if (event_ == nullptr && shape_.event != EventOrigin::kNone) shape_.event = EventOrigin::kRefused;
  note_extents();

  if (queue_ == nullptr && queue_handle_ != nullptr && call_.recording()) {
    queue_ = adopt_queue(call_.thread(), call_.driver(), queue_handle_);
  }
  if (queue_ == nullptr) return;
  if (withdrawn_) queue_->refuses_events = true;
  for (const EventPlace& place : waits_.places()) {
    if (place.queue != queue_) queue_->add_upstream(place.queue);
  }
  if (layout_.kernel != 0 && shape_.kernel == nullptr && call_.recording()) {
    shape_.kernel = learn_kernel(call_.driver(), pointer<cl_kernel>(layout_.kernel));
  }
}

inline std::uint32_t Enqueue::shape_slot(std::size_t following) {
  ThreadState& thread = call_.thread();
  if (!thread.writer.reserve(following)) return ShapeSlots::kAbsent;
  const std::uint32_t slot = thread.shapes.find(thread.writer, shape_);
  if (slot != ShapeSlots::kAbsent) return slot;

  std::array<MemoryRecord, kMaxShapeMemory> memory;
  for (std::size_t i = 0; shape_.succeeded && i < shape_.memory_count; ++i) {
    memory[i] = describe_memory(call_.driver(), memory_[i], shape_.memory_ids[i]);
  }
  return thread.shapes.add(thread.writer, call_.times().returned, shape_,
                           std::span(memory).first(shape_.memory_count), following);
}

inline EventId Enqueue::write(cl_int result) {
  if (queue_ != nullptr) shape_.queue = queue_->id;
  const std::uint32_t slot =
      shape_slot(ChunkWriter::record_bound(body_bound_with_events(waits_.ids().size())));
  if (slot == ShapeSlots::kAbsent) return kUnknownEvent;
  call_.thread().spin = {};
  return write_enqueue(call_.thread().writer, call_.times(), slot, result, waits_.ids());
}

inline void Enqueue::hold_event(EventId id) {
  const bool shared = shape_.event == EventOrigin::kProgram;
  const std::uint8_t flags = (shared ? Pending::kShared : 0) |
                             (queue_->profiled() ? Pending::kProfiled : 0) |
                             (shape_.host_clock_counters ? Pending::kSpansQueues : 0);
  if (!shared) {
    queue_->pending.add(event_, id, flags);
    return;
  }
  if (call_.next().clRetainEvent(event_) != CL_SUCCESS) return;
  // Under the entry's lock, so that a harvest by another thread finds the entry made.
  event_table.with_new_or_old(event_, [&](EventEntry& entry) {
    entry = {.id = id,
             .queue = queue_,
             .ordinal = queue_->pending.add(event_, id, flags),
             .held = true,
             .masked = queue_->forced(),
             .references = 1};
  });
}

void Enqueue::give_up() {
  call_.thread().recording.file.count_unrecorded_command();
  if (event_ != nullptr && event_ == added_event_) call_.next().clReleaseEvent(event_);
  if (queue_ != nullptr) abandon_events(call_.thread(), *queue_);
}

void Enqueue::record(cl_int result) noexcept {
  call_.guarded([&] {
    if (result == CL_SUCCESS) note_success();
    const EventId id = write(result);
    if (id == kUnknownEvent) return give_up();
    if (queue_ == nullptr) return;

    if (event_ != nullptr) hold_event(id);
    if (shape_.blocking) harvest_after_blocking_call(call_.thread(), *queue_);
    if (result == CL_SUCCESS && upkeep_due(*queue_, call_.times().returned)) {
      do_upkeep(call_.thread(), *queue_, call_.times().returned);
    }
  });
  waits_.pop();
}

}  // namespace clwitness::layer
