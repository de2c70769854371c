#include "layer/opencl/hooks/enqueue.h"

#include "layer/callers/callers.h"
#include "layer/opencl/collect/collection_points.h"

namespace clwitness::layer {
namespace {

// What an enqueue call names, as far as its shape's record needs it.
struct Subject {
  [[gnu::noinline]] ShapeDetails details(ThreadState& thread, const Driver& driver) const {
    ShapeDetails details{.queue = queue};
    if (shape.kernel != 0) details.kernel = find_kernel(thread, kernel);
    if (shape.failed) return details;
    if (details.kernel != nullptr && queue != nullptr) {
      record_kernel_facts(thread, driver, kernel, *details.kernel, queue_handle, *queue->device,
                          shape);
    }
    for (std::size_t i = 0; i < shape.memory_count; ++i) {
      details.memory[i] = describe_memory(driver, memory[i], shape.memory_ids[i]);
    }
    return details;
  }

  void note_memory(EnqueueArguments arguments) {
    const auto add = [&](cl_mem object) {
      memory[shape.memory_count] = object;
      shape.memory_ids[shape.memory_count++] = memory_id(object);
    };
    for (unsigned bits = arguments.layout.memory; bits != 0; bits &= bits - 1) {
      add(arguments.pointer<cl_mem>(std::countr_zero(bits)));
    }
    const std::size_t list = arguments.layout.memory_list;
    if (list == 0 || arguments.words[list] == 0) return;
    const std::size_t count = std::min<std::uint64_t>(arguments.words[list - 1], kMaxShapeMemory);
    for (cl_mem object : std::span(arguments.pointer<const cl_mem*>(list), count)) add(object);
  }

  Shape shape;
  cl_command_queue queue_handle;
  Queue* queue;
  cl_kernel kernel;
  std::array<cl_mem, kMaxShapeMemory> memory;
};

// Returns the command's ordinal; nothing when the driver will not retain its event.
std::optional<std::uint64_t> hold_program_event(const Driver& driver, Queue& queue, cl_event event,
                                                EventId id, std::uint8_t flags) {
  if (driver.next.clRetainEvent(event) != CL_SUCCESS) return std::nullopt;
  std::uint64_t ordinal = 0;
  // Under the entry's lock, so that a collector on another thread finds the entry made.
  event_table.with_new_or_old(event, [&](EventEntry& entry) {
    ordinal = queue.pending.add(event, id, flags | Pending::kShared);
    entry = {.id = id,
             .queue = &queue,
             .masked_on = queue.forced() ? queue.device : nullptr,
             .ordinal = ordinal,
             .held = true,
             .references = 1};
  });
  return ordinal;
}

// One clEnqueue* call of any kind. All of it is forced inline, and nothing keeps its address, so
// that the compiler can fold a constant layout away.
class Enqueue {
 public:
  // `forward` is like a ForwardEnqueue without its context.
  template <typename Forward>
  [[gnu::always_inline]] static cl_int run(Call& call, EnqueueArguments arguments,
                                           Forward forward) {
    Subject subject;
    Enqueue enqueue(call, arguments, subject);
    enqueue.prepare();
    if (!enqueue.choice_.recorded) {
      const cl_int result = call.forward(forward, nullptr);
      enqueue.count(result);
      return result;
    }

    cl_event added = nullptr;
    for (bool withdrawn = false;; withdrawn = true) {
      const bool adds = subject.shape.event == EventOrigin::kAdded;
      const cl_int result = call.timed(forward, adds ? &added : nullptr);
      if (!adds || result != CL_INVALID_EVENT) {
        if (withdrawn && result == CL_SUCCESS) subject.queue->refuses_events = true;
        enqueue.record(result, added);
        return result;
      }
      // The queue may take no events.
      subject.shape.event = EventOrigin::kRefused;
    }
  }

 private:
  [[gnu::always_inline]] Enqueue(Call& call, EnqueueArguments arguments, Subject& subject)
      : call_(call),
        thread_(call.thread()),
        arguments_(arguments),
        layout_(arguments.layout),
        subject_(subject),
        shape_(subject.shape),
        queue_(subject.queue) {}

  // 0 or null for one that the function lacks.
  [[gnu::always_inline]] std::uint64_t word(std::size_t index) const {
    return index != 0 ? arguments_.words[index] : 0;
  }
  template <typename Pointer>
  [[gnu::always_inline]] Pointer pointer(std::size_t index) const {
    return index != 0 ? arguments_.pointer<Pointer>(index) : nullptr;
  }

  [[gnu::always_inline]] auto describer() const {
    return [&thread = thread_, &driver = call_.driver(), &subject = subject_] {
      return subject.details(thread, driver);
    };
  }

  // Before the driver's turn. Asks it about no handle, since only success shows one to be valid.
  // Lists of handles are read now, because they may change as soon as the call returns.
  [[gnu::always_inline]] void prepare() try {
    const CommandBufferEntry queues = arguments_.queues();
    subject_.queue_handle = queues.first_queue;
    subject_.kernel = pointer<cl_kernel>(layout_.kernel);
    shape_.host_clock_counters = queues.queue_count > 1;
    queue_ = find_live_queue(queues.first_queue);
    call_.introduce_thread();
    if (queue_ != nullptr &&
        (queue_->properties.load(std::memory_order_relaxed) & QueueState::kRecordable) != 0) {
      queue_ = nullptr;
      choice_.recorded = false;
      return;
    }
    if (!call_.recording()) return;

    note_request();
    const bool has_event = word(layout_.event) != 0;
    if (queue_ != nullptr && (layout_.kernel == 0 || shape_.kernel != 0)) {
      choice_ = choose_treatment(thread_, shape_, *queue_, has_event);
    } else {
      choice_.gets_event = thread_.sampler.adds_events();
    }
    if (thread_.recording.settings.call_sites && !thread_.caller_noted && thread_.outer_queue == 0)
      note_caller(thread_);
    if (has_event) shape_.event = EventOrigin::kProgram;
    if (!choice_.recorded) return;

    if (layout_.memory != 0 || layout_.memory_list != 0) subject_.note_memory(arguments_);
    if (const auto* events = pointer<const cl_event*>(layout_.wait_list)) {
      waits_ = EventList::look_up(thread_, event_table, word(layout_.wait_list - 1), events);
    }
    if (!has_event) shape_.event = choose_event();
  } catch (const std::bad_alloc&) {
    thread_.recording.file.stop(ENOMEM);
  }

  [[gnu::always_inline]] void note_request() {
    if (queue_ != nullptr) shape_.queue = queue_->id;
    shape_.function = call_.function();
    shape_.command_type = layout_.type;
    shape_.outer_queue = thread_.outer_queue;
    shape_.bytes = word(layout_.bytes);
    shape_.flags = word(layout_.flags);
    if (layout_.kernel != 0) {
      const SharedKernelName& name = find_kernel(thread_, subject_.kernel);
      if (name != nullptr) shape_.kernel = name->key;
    }
    if (word(layout_.blocking) == 0) return;
    shape_.blocking = true;
    call_.blocks_on(queue_, layout_.type);
    if (queue_ != nullptr) end_before_ = queue_->pending.end();
  }

  [[gnu::always_inline]] EventOrigin choose_event() const {
    if (layout_.event == 0 || layout_.event_required || queue_ == nullptr || !queue_->profiled())
      return EventOrigin::kNone;
    if (queue_->refuses_events.load(std::memory_order_relaxed)) return EventOrigin::kRefused;
    return choice_.gets_event ? EventOrigin::kAdded : EventOrigin::kNone;
  }

  [[gnu::always_inline]] void note_extents() {
    using Sizes = const std::size_t*;
    if (layout_.range != 0) {
      shape_.set_range(word(layout_.range), pointer<Sizes>(layout_.range + 2),
                       pointer<Sizes>(layout_.range + 3));
    } else if (layout_.region != 0) {
      shape_.set_range(3, pointer<Sizes>(layout_.region), nullptr);
      shape_.extents.kind = Extents::kRegion;
    }
  }

  // For a call that was forwarded as it came, and not timed.
  [[gnu::always_inline]] void count(cl_int result) try {
    if (queue_ == nullptr) return;
    if (result != CL_SUCCESS) {
      const HostTime now = thread_.stamp();
      shape_.failed = true;
      write_command(thread_, {now, now}, shape_, result, {}, 0, describer());
      return;
    }
    if (shape_.event == EventOrigin::kProgram) {
      count_event_references(thread_, 1);
      // An entry outlives its event when a callback never came.
      event_table.erase_if(*pointer<cl_event*>(layout_.event),
                           [](const EventEntry&) { return true; });
    }
    note_extents();
    count_command(thread_, shape_, describer());
    if (word(layout_.blocking) != 0 && queue_->pending.size() != 0) {
      collect_after_blocking_call(thread_, *queue_, end_before_, std::nullopt);
    }
  } catch (const std::bad_alloc&) {
    thread_.recording.file.stop(ENOMEM);
  }

  [[gnu::always_inline]] void record(cl_int result, cl_event added) try {
    cl_event event = nullptr;  // the one that the driver made, whoever asked
    if (result == CL_SUCCESS) {
      event = shape_.event == EventOrigin::kProgram ? *pointer<cl_event*>(layout_.event) : added;
      if (event == nullptr && shape_.event != EventOrigin::kNone)
        shape_.event = EventOrigin::kRefused;
      note_success();
    } else {
      shape_.failed = true;
    }
    const EventId id = write_command(thread_, call_.times(), shape_, result, waits_.ids(),
                                     choice_.odds, describer());
    const bool has_wait_list = !waits_.ids().empty();
    waits_.pop();
    if (id == kUnknownEvent) {
      if (event != nullptr && event == added) call_.next().clReleaseEvent(event);
      if (queue_ != nullptr) Collector(thread_, *queue_, 0).abandon_all_but(0);
      return;
    }
    if (event != added) count_event_references(thread_, 1);
    if (queue_ != nullptr && result == CL_SUCCESS) follow_command(event, id, has_wait_list);
  } catch (const std::bad_alloc&) {
    thread_.recording.file.stop(ENOMEM);
  }

  [[gnu::always_inline]] void note_success() {
    note_extents();
    if (queue_ == nullptr) {
      if (subject_.queue_handle == nullptr || !call_.recording()) return;
      queue_ = adopt_queue(thread_, call_.driver(), subject_.queue_handle);
      if (queue_ == nullptr) return;
      shape_.queue = queue_->id;
    }
    for (const EventPlace& place : waits_.places()) {
      if (place.queue != queue_ || !queue_->in_order()) queue_->pending.add_dependency(place);
    }
    if (layout_.kernel != 0 && shape_.kernel == 0 && call_.recording()) {
      shape_.kernel = learn_kernel(call_.driver(), subject_.kernel)->key;
    }
  }

  // Sees to it that the command's counters, and those of the commands before it, get collected.
  [[gnu::always_inline]] void follow_command(cl_event event, EventId id, bool has_wait_list) {
    Queue& queue = *queue_;
    const bool blocking = word(layout_.blocking) != 0;
    std::optional<std::uint64_t> ordinal;
    if (event != nullptr) {
      const HostTime now = call_.times().returned;
      // The reference is for setting the callback, since another thread may collect the command.
      const bool watch = upkeep_due(queue, now) && do_upkeep(thread_, queue, now) && !blocking &&
                         call_.next().clRetainEvent(event) == CL_SUCCESS;
      std::uint8_t flags = has_wait_list ? Pending::kGated : 0;
      if (queue.profiled()) flags |= Pending::kProfiled;
      if (shape_.host_clock_counters) flags |= Pending::kSpansQueues;
      if (shape_.event == EventOrigin::kProgram) {
        ordinal = hold_program_event(call_.driver(), queue, event, id, flags);
      } else {
        ordinal = queue.pending.add(event, id, flags);
      }
      note_busy(queue);
      if (watch) watch_command(thread_, event, {&queue, ordinal.value_or(0)});
    }
    if ((layout_.type == CL_COMMAND_MARKER || layout_.type == CL_COMMAND_BARRIER) &&
        !has_wait_list) {
      queue.fence_end.store(queue.pending.end(), std::memory_order_relaxed);
    }
    charge_command(thread_, shape_, call_.times());
    if (blocking) collect_after_blocking_call(thread_, queue, end_before_, ordinal);
  }

  Call& call_;
  ThreadState& thread_;
  const EnqueueArguments arguments_;
  const EnqueueLayout& layout_;
  Subject& subject_;
  Shape& shape_;
  Queue*& queue_;
  EventList waits_;
  Choice choice_;
  std::uint64_t end_before_ = 0;  // of a blocking call: the queue's next ordinal at its entry
};

}  // namespace

void enqueue_any(Call& call, const std::uint64_t* words, ForwardEnqueue forward,
                 const void* context) {
  Enqueue::run(call, {call.route().function->layout, words},
               [=](cl_event* added) { return forward(context, added); });
}

cl_int launch_kernel(Call& call, decltype(&clEnqueueNDRangeKernel) real, cl_command_queue queue,
                     cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                     const std::size_t* global_size, const std::size_t* local_size,
                     cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  static constexpr EnqueueLayout kLayout =
      complete_layout({.type = CL_COMMAND_NDRANGE_KERNEL, .range = 2}, decltype(real){});
  const auto run = [&](auto... arguments) __attribute__((always_inline)) {
    const std::uint64_t words[] = {repair::to_word(arguments)...};
    return Enqueue::run(
        call, {kLayout, words}, [=](cl_event * added) __attribute__((always_inline)) {
          return real(or_added(arguments, added)...);
        });
  };
  return run(queue, kernel, dimensions, offset, global_size, local_size, wait_count, wait_list,
             event);
}

}  // namespace clwitness::layer
