#include "tools/live/probe/scheduling.h"

#include <chrono>
#include <thread>

#include "tools/live/driver/operations.h"
#include "tools/live/driver/session.h"

namespace clwitness::live {
namespace {

// A queue, and a user event with which to hold its commands back.
class GatedQueue {
 public:
  GatedQueue(const LiveDevice& device, PlanQueue kind)
      : session_(device),
        queue_(session_.create_queue(kind)),
        gate_(session_.create_user_event()) {}

  cl_event gate() const { return gate_; }

  // Each has a buffer of its own, so that nothing but events puts commands in order.
  cl_event enqueue(CommandType type, cl_event awaited = nullptr) {
    constexpr std::size_t kBytes = 64;
    cl_event event = nullptr;
    require(operation_for(type).enqueue(
                {.queue = queue_,
                 .mem = {session_.create_memory({.extent = {kBytes, 1, 1}}).mem},
                 .bytes = kBytes,
                 .wait_count = awaited != nullptr ? 1U : 0U,
                 .wait_list = awaited != nullptr ? &awaited : nullptr,
                 .event = &event}),
            "enqueue a command");
    return event;
  }

  void set_gate(cl_int status) {
    require(CLWITNESS_CL(clSetUserEventStatus)(gate_, status), "set a user event");
  }

  void flush() { CLWITNESS_CL(clFlush)(queue_); }
  void finish() { CLWITNESS_CL(clFinish)(queue_); }

 private:
  Session session_;
  cl_command_queue queue_;
  cl_event gate_;
};

// The status once the command is over, or else after a tenth of a second.
cl_int final_status(cl_event event) {
  cl_int status = CL_QUEUED;
  for (int poll = 0; poll < 20 && status > CL_COMPLETE; ++poll) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    CLWITNESS_CL(clGetEventInfo)
    (event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  }
  return status;
}

template <CommandType Type>
bool passes_pending_barrier(const LiveDevice& device) {
  GatedQueue queue(device, {.in_order = false});
  cl_event finished = queue.enqueue(CL_COMMAND_FILL_BUFFER);
  queue.finish();
  queue.enqueue(CL_COMMAND_FILL_BUFFER, queue.gate());
  queue.enqueue(kBarrier);
  cl_event follower = queue.enqueue(Type, finished);
  if (Type == kBarrier) follower = queue.enqueue(CL_COMMAND_FILL_BUFFER);
  const bool passed = final_status(follower) == CL_COMPLETE;
  queue.set_gate(CL_COMPLETE);
  queue.finish();
  return passed;
}

bool completes_cancelled_command(const LiveDevice& device) {
  GatedQueue queue(device, {});
  cl_event cancelled = queue.enqueue(CL_COMMAND_FILL_BUFFER, queue.gate());
  queue.set_gate(CL_INVALID_OPERATION);
  queue.flush();
  return final_status(cancelled) == CL_COMPLETE;
}

constexpr SchedulingTest kSchedulingTests[] = {
    {"barrier-passes-barrier",
     "On an out-of-order queue, a barrier with a wait list does not wait for an earlier barrier, "
     "so a command behind both runs too soon.",
     Feature::kOutOfOrder, passes_pending_barrier<kBarrier>},
    {"marker-passes-barrier",
     "On an out-of-order queue, a marker with a wait list does not wait for an earlier barrier.",
     Feature::kOutOfOrder, passes_pending_barrier<kMarker>},
    {"cancelled-command-completes",
     "A command that a failed user event cancelled has the status CL_COMPLETE.", Feature::kOpenCl12,
     completes_cancelled_command},
};

}  // namespace

std::span<const SchedulingTest> scheduling_tests() { return kSchedulingTests; }

bool can_run(const SchedulingTest& test, const LiveDevice& device) {
  return device.has(test.needs) && device.has(Feature::kOpenCl12) &&
         device.has(Feature::kUserEvents);
}

bool shows_scheduling_fault(const LiveDevice& device, std::size_t test) {
  return kSchedulingTests[test].shows(device);
}

}  // namespace clwitness::live
