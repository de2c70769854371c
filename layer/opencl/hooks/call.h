#pragma once

#include <type_traits>

#include "layer/core/call.h"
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

// One call of the program's, on its way through a hook.
//
// It has no destructor, and nor may anything else that is alive while the call is forwarded: the
// library's private unwinder cannot run cleanups for a cancelled thread or a foreign exception.
class Call : public RecordedCall {
 public:
  Call(const Route& route, ThreadState& thread)
      : RecordedCall(thread, route.number), route_(route) {}

  // Runs the hook's `body`, unless the call is only passing. That gets the `real` function.
  template <typename Work, typename Real, typename... Arguments>
  [[gnu::always_inline]] auto run(Work body, Real real, Arguments... arguments) {
    ThreadState& state = thread();
    const std::uint32_t outer_marks = state.marks;
    decltype(real(arguments...)) result;
    if (is_passing(outer_marks, driver())) {
      state.marks |= driver().mark;
      result = real(arguments...);
    } else {
      state.marks = driver().mark;
      program_errno_ = *state.error_number;
      ++state.depth;
      result = body(*this, real, arguments...);
      settle();
      state.writer.sync();
      --state.depth;
      *state.error_number = program_errno_;
    }
    state.marks = outer_marks;
    return result;
  }

  const Route& route() const { return route_; }
  const Driver& driver() const { return *route_.driver; }
  const cl_icd_dispatch& next() const { return route_.driver->next; }
  bool in_callback() const { return thread().in_callback(); }

  // Runs the layer's own work, where that writes records.
  template <typename Work>
  [[gnu::always_inline]] void record(Work work) noexcept {
    thread().guarded([&] {
      introduce_thread();
      work();
    });
  }
  [[gnu::always_inline]] void introduce_thread() {
    if (!thread().introduced) thread().introduce(driver().source);
  }

  // The driver sees the program's errno, and the program the driver's.
  template <typename Real, typename... Arguments>
  [[gnu::always_inline]] auto forward(Real real, Arguments... arguments) {
    *thread().error_number = program_errno_;
    const auto result = real(arguments...);
    program_errno_ = *thread().error_number;
    return result;
  }

  // Forwards between two readings of the clock.
  template <typename Real, typename... Arguments>
  [[gnu::always_inline]] auto timed(Real real, Arguments... arguments) {
    record([] {});
    open();
    const auto result = forward(real, arguments...);
    close();
    return result;
  }

  // Times and writes a call that has an error code, or returns one.
  template <typename Real, typename... Arguments>
  auto recorded(CallRecord what, Real real, Arguments... arguments) {
    ErrorCode error;
    const auto value = timed(real, error.substitute(arguments)...);
    what.result = error.result(value);
    record([&] { write(what); });
    return value;
  }

 private:
  const Route& route_;
  int program_errno_ = 0;
};
static_assert(std::is_trivially_destructible_v<Call>);

}  // namespace clwitness::layer
