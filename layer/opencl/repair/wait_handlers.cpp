#include "layer/opencl/repair/handlers.h"

namespace clwitness::layer::repair {
namespace {

// For a call that flushes the queue in its first argument.
CommandGraph::QueueEnd begin_flush(const ProgramCall& call) {
  const Queue* queue = find_live_queue(call.argument<cl_command_queue>(0));
  if (queue == nullptr) return {};
  CommandGraph::QueueEnd end = graph().end_of(queue->id);
  before_program_flush(end.lane.get());
  return end;
}

void end_wait(bool may_block, std::uint64_t last_callback) {
  settle();
  if (may_block) stage_state->callbacks.catch_up(last_callback);
}

}  // namespace

Word on_flush(ProgramCall& call) {
  guarded([&] { begin_flush(call); });
  return call.forward();
}

Word on_finish(ProgramCall& call) {
  const bool may_block = may_wait();
  return forward_between(
      call, [&] { return begin_flush(call); },
      [&](const CommandGraph::QueueEnd& end, Word result) {
        if (!end.lane || !succeeded(result)) return;
        // rusticl 22.3 finishes only what has not been flushed, and the stage has flushed this.
        if (end.flushed.event) {
          cl_event event = end.flushed.event->handle();
          OwnCalls(end.lane->device.driver)->clWaitForEvents(1, &event);
        }
        graph().mark_finished(end);
        end_wait(may_block, end.lane->last_callback);
      });
}

Word on_wait_for_events(ProgramCall& call) {
  const auto* events = call.argument<const cl_event*>(1);
  if (events == nullptr) return call.forward();
  const bool may_block = may_wait();
  return forward_between(
      call,
      [&] {
        std::vector<CommandPtr> commands;
        for (cl_event event : std::span(events, call.argument<cl_uint>(0))) {
          if (CommandPtr command = graph().find(event).command) commands.push_back(command);
        }
        for (const CommandPtr& command : commands) before_program_flush(command->lane.get());
        return commands;
      },
      [&](const std::vector<CommandPtr>& commands, Word result) {
        const bool some_failed =
            from_word<cl_int>(result) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        std::uint64_t last_callback = 0;
        for (const CommandPtr& command : commands) {
          last_callback = std::max<std::uint64_t>(last_callback, command->lane->last_callback);
          if (succeeded(result)) graph().mark_awaited(command, Evidence::kImplied);
          if (some_failed) poll(graph().pin(command));
        }
        end_wait(may_block, last_callback);
      });
}

// The stage's events keep the queue and its context alive, so they must go as the commands end.
Word on_release_queue(ProgramCall& call) {
  const Queue* queue = find_live_queue(call.argument<cl_command_queue>(0));
  if (queue == nullptr || queue->references != 1) return call.forward();
  return forward_between(
      call,
      [&] {
        std::vector<CommandPtr> last = begin_flush(call).last;
        graph().retire_queue(queue->id);
        return last;
      },
      [&](const std::vector<CommandPtr>& last, Word /*result*/) {
        for (const CommandPtr& command : last) {
          const Pinned pinned = graph().pin(command);
          if (early_callback_is_due() || !poll(pinned)) watch(pinned);
        }
        settle();
      });
}

}  // namespace clwitness::layer::repair
