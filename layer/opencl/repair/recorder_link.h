#pragma once

#include <exception>
#include <utility>

#include "layer/core/lifetime.h"
#include "layer/opencl/repair/command.h"
#include "layer/opencl/repair/staged_device.h"
#include "layer/os/cancellation.h"

// How the stage works beside the recorder: its own calls to a driver, and what it adds to the
// trace.
namespace clwitness::layer::repair {

// The stage's own calls to a driver, for a scope. The recorder's shim lets them pass unrecorded.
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

// A reference of the stage's to a command's event. The recorder counts it as the program's, and so
// goes on knowing the event.
class HeldEvent {
 public:
  enum class Reference : std::uint8_t { kNew, kAdopted };

  HeldEvent(CommandPtr command, cl_event event, Reference reference);
  HeldEvent(const HeldEvent&) = delete;
  HeldEvent& operator=(const HeldEvent&) = delete;
  ~HeldEvent();

  cl_event handle() const { return event_; }

 private:
  CommandPtr command_;
  cl_event event_;
};

// A command that ran alone, from the entry to its enqueue call until it was seen complete.
struct HostTiming {
  HostTime began = 0;
  HostTime ended = 0;
  LaunchCost launch_cost;
};

enum class Intervention : std::uint8_t { kProfileRefuted = 1, kFlushSupplied };

void record_intervention(Intervention kind);
void record_isolation(cl_event event, const HostTiming& timing);
// Has the recorder collect a command that the stage has just seen over.
void record_completion(cl_event event, cl_int status, bool by_callback);

// Whether a status query could wait for a callback of the program's.
bool early_callback_is_due();

// Turns the stage off, with a warning, when it lacks memory or a thread.
void give_up_staging(const std::exception& error) noexcept;

// Runs the stage's own work, which the program must not notice.
template <typename Work>
void guarded(Work work) noexcept {
  const os::ErrnoKeeper errno_keeper;
  const os::CancellationBlocker cancellation_blocker;
  ThreadState* thread = this_thread();
  if (thread != nullptr) ++thread->depth;
  try {
    work();
  } catch (const std::exception& error) {
    give_up_staging(error);
  }
  if (thread != nullptr) --thread->depth;
}

}  // namespace clwitness::layer::repair
