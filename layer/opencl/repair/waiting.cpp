#include "layer/opencl/repair/waiting.h"

#include "layer/core/log.h"
#include "layer/opencl/repair/completion.h"
#include "layer/opencl/repair/stage_state.h"

namespace clwitness::layer::repair {

void flush(const std::shared_ptr<Lane>& lane) {
  if (stage_state().graph.claim_flush(lane)) OwnCalls(lane->device.driver)->clFlush(lane->handle);
}

void before_program_flush(Lane* lane) {
  if (lane == nullptr) return;
  for (const auto& callback : stage_state().graph.begin_program_flush(*lane)) callback();
}

bool await(const CommandPtr& command, Stopwatch& stopwatch, cl_event event) {
  CommandGraph& graph = stage_state().graph;
  const cl_int status = stopwatch.await(command->overtakes);
  if (status > CL_COMPLETE) {
    log_info("a command of type {:#x} {} did not end in time, so its like will not run alone",
             command->type, command->kernel);
    for (const Pinned& pinned : graph.give_up(*command)) watch(pinned);
  } else if (status < CL_COMPLETE) {
    graph.mark_failed(command);
    record_completion(event, status, false);
  }
  return status == CL_COMPLETE;
}

void drain(Drain extent) {
  CommandGraph& graph = stage_state().graph;
  for (;;) {
    const auto [command, event] = graph.oldest_runnable(extent == Drain::kUntilTimed);
    if (!command) return;
    if (!event) {
      // A barrier without an event, whose elders are over.
      graph.mark_over(command, Evidence::kImplied);
      continue;
    }
    for (const std::shared_ptr<Lane>& lane : graph.unflushed_lanes()) flush(lane);
    Stopwatch stopwatch(*command->device, event->handle(), os::now());
    if (!await(command, stopwatch, event->handle())) continue;
    graph.mark_over(command, stopwatch.saw_unfinished() ? Evidence::kPrompt : Evidence::kReported);
    record_completion(event->handle(), CL_COMPLETE, false);
  }
}

}  // namespace clwitness::layer::repair
