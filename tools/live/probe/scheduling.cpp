#include <chrono>
#include <thread>

#include "tools/live/driver/operations.h"
#include "tools/live/job.h"
#include "tools/live/probe/probe_report.h"

// Each test looks only at the status of events, so a driver whose counters tell the truth about
// such a fault stays clean.
namespace clwitness::live {
namespace {

// Each has a buffer of its own, so that nothing but events puts commands in order.
cl_event enqueue_after(Session& session, cl_command_queue queue, CommandType type,
                       cl_event awaited = nullptr) {
  constexpr std::size_t kBytes = 64;
  Operands operands = {.queue = queue,
                       .first = session.create_buffer(kBytes),
                       .bytes = kBytes,
                       .wait_count = awaited != nullptr ? 1U : 0U,
                       .wait_list = awaited != nullptr ? &awaited : nullptr};
  require(operation_for(type).enqueue(operands), "enqueue a command");
  return operands.event;
}

// Within a tenth of a second.
bool completes(cl_event event) {
  const auto query = CLWITNESS_CL(clGetEventInfo);
  cl_int status = CL_QUEUED;
  for (int poll = 0; poll < 20 && status > CL_COMPLETE; ++poll) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    query(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  }
  return status == CL_COMPLETE;
}

template <CommandType Type>
bool passes_pending_barrier(Session& session) {
  cl_command_queue queue = session.create_queue({.in_order = false});
  cl_event gate = session.create_user_event();
  cl_event finished = enqueue_after(session, queue, CL_COMMAND_FILL_BUFFER);
  CLWITNESS_CL(clFinish)(queue);
  enqueue_after(session, queue, CL_COMMAND_FILL_BUFFER, gate);
  enqueue_after(session, queue, kBarrier);
  cl_event follower = enqueue_after(session, queue, Type, finished);
  if (Type == kBarrier) follower = enqueue_after(session, queue, CL_COMMAND_FILL_BUFFER);
  const bool passed = completes(follower);
  set_user_event(gate, CL_COMPLETE);
  CLWITNESS_CL(clFinish)(queue);
  return passed;
}

bool completes_cancelled_command(Session& session) {
  cl_command_queue queue = session.queue();
  cl_event gate = session.create_user_event();
  cl_event cancelled = enqueue_after(session, queue, CL_COMMAND_FILL_BUFFER, gate);
  set_user_event(gate, CL_INVALID_OPERATION);
  CLWITNESS_CL(clFlush)(queue);
  return completes(cancelled);
}

struct SchedulingTest {
  SchedulingFault fault;
  Feature needs;
  bool (*shows)(Session& session);
};

constexpr SchedulingTest kSchedulingTests[] = {
    {{"barrier-passes-barrier",
      "On an out-of-order queue, a barrier with a wait list does not wait for an earlier barrier, "
      "so a command behind both runs too soon."},
     Feature::kOutOfOrder,
     passes_pending_barrier<kBarrier>},
    {{"marker-passes-barrier",
      "On an out-of-order queue, a marker with a wait list does not wait for an earlier barrier."},
     Feature::kOutOfOrder,
     passes_pending_barrier<kMarker>},
    {{"cancelled-command-completes",
      "A command that a failed user event cancelled has the status CL_COMPLETE."},
     Feature::kOpenCl12,
     completes_cancelled_command},
};

bool shows_fault(Session& session, std::size_t test) {
  return kSchedulingTests[test].shows(session);
}

const Job<shows_fault> kScheduling("scheduling");

}  // namespace

std::vector<SchedulingFault> find_scheduling_faults(Experiment& experiment, Runner& runner) {
  const LiveDevice& device = experiment.device;
  if (!device.has(Feature::kOpenCl12) || !device.has(Feature::kUserEvents)) return {};
  std::vector<SchedulingFault> faults;
  for (std::size_t i = 0; i < std::size(kSchedulingTests); ++i) {
    const SchedulingTest& test = kSchedulingTests[i];
    if (!device.has(test.needs)) continue;
    const auto [run, shown] = kScheduling(runner, device, 0, i);
    experiment.note_side_test(test.fault.id, run);
    if (shown) faults.push_back(test.fault);
  }
  return faults;
}

}  // namespace clwitness::live
