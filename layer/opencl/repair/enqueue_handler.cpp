#include "layer/callers/callers.h"
#include "layer/opencl/hooks/enqueue.h"
#include "layer/opencl/repair/handlers.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer::repair {
namespace {

// A program may divide by a duration, so one that the launch cost swallows is not given as 0.
constexpr HostTime kLeastDuration = 1000;

// These run the program's own code, or wait for a signal from outside OpenCL.
bool may_wait_for_program(std::string_view function) {
  constexpr std::string_view kWords[] = {"NativeKernel",   "SVMFree",    "HostPipe",
                                         "WaitSemaphores", "WaitSignal", "Acquire"};
  return std::ranges::any_of(
      kWords, [&](std::string_view word) { return function.find(word) != std::string_view::npos; });
}

// A blocking write need only have taken its data, and may return before earlier commands are over.
bool hands_data_to_host(cl_command_type type) {
  constexpr cl_command_type kTypes[] = {CL_COMMAND_READ_BUFFER, CL_COMMAND_READ_BUFFER_RECT,
                                        CL_COMMAND_READ_IMAGE,  CL_COMMAND_MAP_BUFFER,
                                        CL_COMMAND_MAP_IMAGE,   CL_COMMAND_SVM_MAP};
  return std::ranges::count(kTypes, type) != 0;
}

// One clEnqueue* call on a staged device.
class StagedEnqueue {
 public:
  StagedEnqueue(ProgramCall& call, Request request, bool may_wait)
      : call_(call),
        layout_(call.route.function->layout),
        request_(std::move(request)),
        device_(request_.device),
        waits_(may_wait && device_.times_on_host) {}
  StagedEnqueue(const StagedEnqueue&) = delete;
  StagedEnqueue& operator=(const StagedEnqueue&) = delete;
  ~StagedEnqueue() {
    pass_turn();
    this_thread()->caller_noted = false;
  }

  void prepare() {
    if (request_.blocking) before_program_flush(graph().end_of(request_.queue.id).lane.get());
    if (waits_) {
      // That may need Python's lock, which a thread that waits for the turn may hold.
      ThreadState& thread = *this_thread();
      thread.caller_noted = thread.recording.settings.call_sites && thread.outer_queue == 0;
      if (thread.caller_noted) note_caller(thread);
      ticket_ = stage_state->turn.take();
      cost_ = launch_cost(device_, request_.queue.handle, false);
    }
    request_.unpredictable |= !waits_ && device_.flush_blocks;
    command_ = graph().draft(request_);
    if (waits_ && command_->timed && !command_->held_at_call) clear_the_device();
    // rusticl completes nothing of one flush before all of it.
    if (waits_ && command_->held_at_call) flush(command_->lane);
    if (command_->held_at_call) ++command_->lane->held_calls;
    if (!isolates_) pass_turn();
    substitute_arguments();
    command_->entered = os::now();
  }

  // Returns whether the call must be made again, because the queue takes no events.
  bool withdraw_event(Word result) {
    if (!adds_event_ || error_of(result) != CL_INVALID_EVENT) return false;
    adds_event_ = false;
    withdrawn_ = true;
    call_.replace<cl_event*>(layout_.event, nullptr);
    return true;
  }

  void end(Word result) {
    Lane& lane = *command_->lane;
    command_->returned = os::now();
    if (error_of(result) != CL_SUCCESS) {
      if (command_->held_at_call) --lane.held_calls;
      return;
    }
    if (withdrawn_) lane.refuses_events = true;

    const Pinned pinned{command_, hold_event()};
    const bool runnable = graph().add(pinned, program_event());
    if (request_.blocking && hands_data_to_host(request_.type)) {
      end_blocking_call(pinned);
    } else if (isolates_ && runnable && pinned.event) {
      run_alone(pinned);
    } else {
      leave_running(pinned);
    }
    pass_turn();
    settle();
    if (request_.blocking && waits_) stage_state->callbacks.catch_up(lane.last_callback);
  }

 private:
  // A map returns its pointer, and its error in the argument after the event.
  cl_int error_of(Word result) const {
    return call_.returns_pointer ? *call_.argument<cl_int*>(layout_.event + 1)
                                 : from_word<cl_int>(result);
  }

  cl_event program_event() const {
    const auto* place = layout_.event != 0 ? call_.argument<cl_event*>(layout_.event) : nullptr;
    return place != nullptr && !adds_event_ ? *place : nullptr;
  }

  std::shared_ptr<HeldEvent> hold_event() const {
    using enum HeldEvent::Reference;
    cl_event event = adds_event_ ? added_event_ : program_event();
    if (event == nullptr) return nullptr;
    return std::make_shared<HeldEvent>(command_, event, adds_event_ ? kAdopted : kNew);
  }

  void pass_turn() {
    if (ticket_) stage_state->turn.pass_on(*std::exchange(ticket_, std::nullopt));
  }

  void clear_the_device() {
    drain(Drain::kAll);
    if (layout_.kernel != 0) cost_ = launch_cost(device_, request_.queue.handle, true);
    command_ = graph().draft(request_);
    isolates_ = !command_->held_at_call;
    activity_ = graph().activity(nullptr);
  }

  void substitute_arguments() {
    if (layout_.event == 0) return;
    adds_event_ = !command_->lane->refuses_events && !layout_.event_required &&
                  call_.words[layout_.event] == 0;
    if (adds_event_) call_.replace(layout_.event, &added_event_);
    if (call_.returns_pointer && call_.words[layout_.event + 1] == 0) {
      call_.replace(layout_.event + 1, &own_error_);
    }
  }

  void run_alone(const Pinned& pinned) {
    cl_event event = pinned.event->handle();
    Stopwatch stopwatch(device_, event, pinned.command->entered);
    stopwatch.check_queued();
    flush(pinned.command->lane);
    if (!await(pinned.command, stopwatch, event)) return;
    note_timing(pinned, stopwatch.timing(cost_));
    record_completion(event, CL_COMPLETE, false);
  }

  void end_blocking_call(const Pinned& pinned) {
    const Command& command = *pinned.command;
    // Nobody saw when it ran within the call.
    const LaunchCost cost = {cost_.typical, command.returned - command.entered};
    if (isolates_ && pinned.event) note_timing(pinned, {command.entered, command.returned, cost});
    graph().mark_awaited(pinned.command, Evidence::kImplied);
  }

  void note_timing(const Pinned& pinned, const HostTiming& timing) {
    const bool alone = activity_ && graph().activity(pinned.command.get()) == activity_;
    const HostTime span = timing.ended - timing.began;
    const HostTime work = span - std::min(span, timing.launch_cost.typical);
    graph().mark_timed(pinned.command, std::max(work, kLeastDuration));
    if (alone) record_isolation(pinned.event->handle(), timing);
  }

  void leave_running(const Pinned& pinned) {
    const Command& command = *pinned.command;
    if (command.timed || (command_->held_at_call && device_.times_on_host)) watch(pinned);
    // A marker gets the time at which it could pass. A lazy driver must not leave it for later.
    const bool stands_for_now = command.readable && command.method == Method::kNeighbours;
    if (stands_for_now || (waits_ && command_->held_at_call && !request_.unpredictable))
      flush(command.lane);
    if (request_.blocking && !early_callback_is_due() && !device_.flush_blocks && poll(pinned)) {
      graph().mark_awaited(pinned.command, Evidence::kReported);
    }
    sweep_backlog();
  }

  ProgramCall& call_;
  const EnqueueLayout& layout_;
  Request request_;
  StagedDevice& device_;
  bool waits_;
  std::optional<Turn::Ticket> ticket_;
  CommandPtr command_;
  LaunchCost cost_;
  bool isolates_ = false;
  std::optional<std::uint64_t> activity_;  // from before the call
  bool adds_event_ = false;
  bool withdrawn_ = false;
  cl_event added_event_ = nullptr;
  cl_int own_error_ = CL_SUCCESS;
};

std::optional<Request> read_request(const ProgramCall& call) {
  const EnqueueLayout& layout = call.route.function->layout;
  const auto [handle, queue_count] = EnqueueArguments{layout, call.words}.queues();
  const Queue* queue = find_live_queue(handle);
  if (queue == nullptr) return std::nullopt;
  StagedDevice* device = staged_device(*queue->driver, *queue->device);
  if (device == nullptr) return std::nullopt;

  Request request{
      .queue = *queue,
      .device = *device,
      .type = layout.type,
      .blocking = layout.blocking != 0 && call.argument<cl_bool>(layout.blocking) != CL_FALSE,
      .readable = layout.event != 0 && call.words[layout.event] != 0 &&
                  queue->profiling == Profiling::kAsked,
      .unpredictable = queue_count > 1 || may_wait_for_program(call.route.function->name)};
  if (layout.wait_list != 0 && call.words[layout.wait_list] != 0) {
    request.wait_list = {call.argument<const cl_event*>(layout.wait_list),
                         call.argument<cl_uint>(layout.wait_list - 1)};
  }
  if (layout.kernel != 0 && device->times_on_host) {
    const SharedKernelName name = kernel_table.get(call.argument<cl_kernel>(layout.kernel));
    if (name) request.kernel = name->text;
  }
  return request;
}

}  // namespace

Word on_enqueue(ProgramCall& call) {
  StagedEnqueue* enqueue = nullptr;
  guarded([&, waits = may_wait()] {
    std::optional<Request> request = read_request(call);
    if (!request) return;
    auto prepared = std::make_unique<StagedEnqueue>(call, std::move(*request), waits);
    prepared->prepare();
    enqueue = prepared.release();
  });
  Word result = call.forward();
  if (enqueue == nullptr) return result;
  if (enqueue->withdraw_event(result)) result = call.forward();
  guarded([&] { std::unique_ptr<StagedEnqueue>(enqueue)->end(result); });
  return result;
}

}  // namespace clwitness::layer::repair
