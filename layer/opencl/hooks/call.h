#pragma once

#include <cerrno>
#include <new>
#include <type_traits>

#include "layer/core/command_records.h"
#include "layer/core/lifetime.h"
#include "layer/opencl/state/driver.h"

namespace clwitness::layer {

struct HookedFunction;

namespace repair {
struct ProgramCall;
using Stage = std::uint64_t (*)(ProgramCall& call);
}  // namespace repair

// Where one entry point leads.
struct Route {
  const HookedFunction* function = nullptr;
  std::uint16_t number = 0;
  const Driver* driver = nullptr;
  void* real = nullptr;
  repair::Stage stage = nullptr;  // which gets the call first, under --serialize or --repair
};

// Whether a call with these marks is being recorded by a layer's hook already, and has now reached
// the shim's. No call passes a table twice, so one that does is a new call, made from a callback.
inline bool is_passing(std::uint32_t marks, const Driver& driver) {
  return (marks & kLayerMark) != 0 && (marks & driver.mark & ~kLayerMark) == 0;
}

// One call of the program's, on its way through a hook.
//
// It has no destructor, and nor may anything else that is alive while the call is forwarded: the
// library's private unwinder cannot run cleanups for a cancelled thread or a foreign exception.
class Call {
 public:
  Call(const Route& route, ThreadState& thread) : route_(route), thread_(thread) {}

  // False for a call that is only passing.
  bool begin() {
    const std::uint32_t own_bit = driver().mark & ~kLayerMark;
    outer_marks_ = thread_.marks;
    const bool passing = is_passing(outer_marks_, driver());
    thread_.marks = passing ? outer_marks_ | own_bit : driver().mark;
    return !passing;
  }
  void end() { thread_.marks = outer_marks_; }

  // Around the body of a hook that is not passing.
  void enter_body() {
    errno_ = thread_.error_number;
    program_errno_ = *errno_;
    ++thread_.depth;
  }
  void leave_body() {
    if (waits_) settle();
    thread_.writer.sync();
    --thread_.depth;
    *errno_ = program_errno_;
  }

  const Route& route() const { return route_; }
  const Driver& driver() const { return *route_.driver; }
  const cl_icd_dispatch& next() const { return route_.driver->next; }
  ThreadState& thread() const { return thread_; }
  bool in_callback() const { return thread_.in_callback(); }
  bool in_gap() const { return thread_.cluster.in_gap; }
  bool recording() const { return !thread_.recording.file.stopped(); }

  // Runs the layer's own work. Lack of memory stops the recording, not the program.
  template <typename Work>
  void guarded(Work work) noexcept {
    try {
      work();
    } catch (const std::bad_alloc&) {
      stop_for_memory();
    }
  }
  void stop_for_memory() { thread_.recording.file.stop(ENOMEM); }

  // The same, for work that writes records.
  template <typename Work>
  void record(Work work) noexcept {
    guarded([&] {
      introduce_thread();
      work();
    });
  }

  void introduce_thread() {
    if (!thread_.introduced) thread_.introduce(driver().source);
  }

  // The driver sees the program's errno, and the program the driver's.
  template <typename Real, typename... Arguments>
  auto forward(Real real, Arguments... arguments) {
    *errno_ = program_errno_;
    const auto result = real(arguments...);
    program_errno_ = *errno_;
    return result;
  }

  // Forwards between two readings of the clock, showing the call as open in the trace meanwhile.
  template <typename Real, typename... Arguments>
  [[gnu::always_inline]] auto timed(Real real, Arguments... arguments) {
    record([] {});
    const OpenCall outer = thread_.writer.open_call();
    times_.entered = os::now();
    thread_.writer.set_open_call({times_.entered, route_.number});
    if (may_block_) thread_.writer.sync();
    const auto result = forward(real, arguments...);
    times_.returned = thread_.stamp();
    thread_.writer.set_open_call(outer);
    return result;
  }
  // The program waits in this call. That is worth a system call to show it as open, where the
  // trace is not mapped.
  void may_block() { may_block_ = true; }
  // It waits for commands: for all of the thread's on `drained`, unless that is null.
  void waits_for(const QueueState* drained) {
    may_block_ = waits_ = true;
    drained_queue_ = drained != nullptr ? drained->id : 0;
  }
  CallTimes times() const { return times_; }

  bool write(CallRecord call, const QueueState* queue = nullptr) {
    thread_.spin = {};
    if (queue != nullptr) {
      thread_.shapes.mention(thread_.writer, *queue, ChunkWriter::record_bound(kNumbersOnlyBound));
      call.queue = queue->id;
    }
    return write_call(thread_.writer, times_, route_.number, call);
  }

 private:
  void settle() noexcept;

  const Route& route_;
  ThreadState& thread_;
  int* errno_ = nullptr;
  int program_errno_ = 0;
  std::uint32_t outer_marks_ = 0;
  bool may_block_ = false;
  bool waits_ = false;
  std::uint32_t drained_queue_ = 0;
  CallTimes times_;
};
static_assert(std::is_trivially_destructible_v<Call>);

// Stands in for an `errcode_ret` argument, which the program may leave null.
class ErrorCode {
 public:
  cl_int* substitute(cl_int* program_pointer) {
    return pointer_ = program_pointer != nullptr ? program_pointer : &own_;
  }
  template <typename Other>
  Other substitute(Other argument) {
    return argument;
  }

  // The outcome of a call that returned `value`.
  cl_int result(cl_int value) const { return value; }
  cl_int result(const void* /*value*/) const { return *pointer_; }

 private:
  cl_int own_ = CL_SUCCESS;
  cl_int* pointer_ = &own_;
};

// The events that one call was given, looked up before it is forwarded: afterwards a handle may
// be overwritten, or released by another thread and reused.
class EventList {
 public:
  explicit EventList(ThreadState& thread) : thread_(thread) {}

  void look_up(cl_uint count, const cl_event* events);
  std::span<const EventId> ids() const {
    return stacked_ ? std::span(thread_.event_ids).subspan(first_id_) : std::span<EventId>();
  }
  // Of those that are still pending.
  std::span<const EventPlace> places() const {
    return stacked_ ? std::span(thread_.event_places).subspan(first_place_)
                    : std::span<EventPlace>();
  }
  // Only after look_up.
  std::size_t first_place() const { return first_place_; }
  void pop() {
    if (!stacked_) return;
    thread_.event_ids.resize(first_id_);
    thread_.event_places.resize(first_place_);
  }

 private:
  ThreadState& thread_;
  bool stacked_ = false;
  std::size_t first_id_ = 0;
  std::size_t first_place_ = 0;
};

}  // namespace clwitness::layer
