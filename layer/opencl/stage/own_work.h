#pragma once

#include <exception>
#include <utility>

#include "layer/opencl/hooks/call.h"
#include "layer/os/cancellation.h"

// A stage stands between the program and the recorder, so the trace still holds the driver's own
// values. It is absent unless its option is on:
//
//   program -> capture -> repair -> recorder -> driver
namespace clwitness::layer {

// False for a call of the library's own, and for one that has passed a stage already.
inline bool is_programs_call(const Driver& driver) {
  const ThreadState* thread = this_thread();
  return thread != nullptr && !thread->own_query && !is_passing(thread->marks, driver);
}

// False in a callback on a driver's thread, which must not block. Ask outside unnoticed().
inline bool may_wait() { return this_thread()->depth == 0; }

// Runs a stage's own work, which the program must not notice. `recover` gets what it throws.
template <typename Work, typename Recover>
void unnoticed(Work work, Recover recover) noexcept {
  const os::ErrnoKeeper errno_keeper;
  const os::CancellationBlocker cancellation_blocker;
  ThreadState* thread = this_thread();
  if (thread != nullptr) ++thread->depth;
  try {
    work();
  } catch (const std::exception& error) {
    recover(error);
  }
  if (thread != nullptr) --thread->depth;
}

// A stage's own calls to a driver, for a scope. The recorder's shim lets them pass unrecorded.
class OwnCalls {
 public:
  explicit OwnCalls(const Driver& driver) : next_(driver.next), thread_(this_thread()) {
    if (thread_ != nullptr) outer_marks_ = std::exchange(thread_->marks, driver.mark);
  }
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls() {
    if (thread_ != nullptr) thread_->marks = outer_marks_;
  }

  const cl_icd_dispatch* operator->() const { return &next_; }

  // An error counts as the command's.
  cl_int status_of(cl_event event) const {
    cl_int status = CL_QUEUED;
    const cl_int result = next_.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                               sizeof status, &status, nullptr);
    return result == CL_SUCCESS ? status : result;
  }

 private:
  const cl_icd_dispatch& next_;
  ThreadState* thread_;
  std::uint32_t outer_marks_ = 0;
};

}  // namespace clwitness::layer
