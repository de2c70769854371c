#include "tools/live/executor.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <unordered_map>

#include "tools/live/operations.h"
#include "tools/live/session.h"

namespace clwitness::live {
namespace {

class Executor {
 public:
  Executor(const Plan& plan, const LiveDevice& device, const Speed& speed)
      : plan_(plan),
        speed_(speed),
        session_(device),
        host_(host_block(std::max<std::size_t>(plan.host_bytes(), 1))),
        unfinished_(plan.queues.size()) {
    for (const PlanQueue& queue : plan.queues) queues_.push_back(session_.create_queue(queue));
    for (const PlanMemory& memory : plan.memory) memory_.push_back(session_.create_memory(memory));
    for (const Step& step : plan.steps) {
      for (const StepId id : step.events) last_use_[id] = &step;
      if (step.is_command() && operation_for(step.type).uses("kernel")) {
        kernel_users_.insert(step.type);
      }
    }
    if (!kernel_users_.empty()) session_.build_kernels();
  }

  Execution run(const Repetition& repetition) && {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point end = Clock::now() + std::chrono::nanoseconds(repetition.duration);
    do {
      for (const Step& step : plan_.steps) perform(step);
      for (const auto& [id, event] : events_) CLWITNESS_CL(clReleaseEvent)(event);
      events_.clear();
    } while (++execution_.rounds < repetition.rounds && Clock::now() < end);
    return std::move(execution_);
  }

 private:
  // A wait that fails is left for the trace to tell.
  void perform(const Step& step) {
    const std::vector<cl_event> events = events_of(step);
    switch (step.kind) {
      case Step::Kind::kCommand:
        return enqueue(step, events);
      case Step::Kind::kFlush:
        CLWITNESS_CL(clFlush)(queues_[step.queue]);
        return;
      case Step::Kind::kFinish:
        CLWITNESS_CL(clFinish)(queues_[step.queue]);
        for (const StepId id : unfinished_[step.queue]) retire(id, step);
        return unfinished_[step.queue].clear();
      case Step::Kind::kWait:
        if (!events.empty()) CLWITNESS_CL(clWaitForEvents)(events.size(), events.data());
        for (const StepId id : step.events) retire(id, step);
        return;
      case Step::Kind::kPause:
        return std::this_thread::sleep_for(std::chrono::nanoseconds(step.duration));
      case Step::Kind::kCreateUserEvent:
        return create_user_event(step);
      case Step::Kind::kSetUserEvent:
        require(CLWITNESS_CL(clSetUserEventStatus)(events[0], CL_COMPLETE), "set a user event");
    }
  }

  // Commands that were refused have no event.
  std::vector<cl_event> events_of(const Step& step) const {
    std::vector<cl_event> events;
    for (const StepId id : step.events) {
      if (const auto found = events_.find(id); found != events_.end()) {
        events.push_back(found->second);
      }
    }
    return events;
  }

  void create_user_event(const Step& step) {
    cl_int error = CL_SUCCESS;
    events_[step.id] = CLWITNESS_CL(clCreateUserEvent)(session_.context(), &error);
    require(error, "create a user event");
  }

  void enqueue(const Step& step, const std::vector<cl_event>& wait_list) {
    cl_event event = nullptr;
    Operands operands = operands_of(step);
    operands.wait_count = wait_list.size();
    operands.wait_list = wait_list.empty() ? nullptr : wait_list.data();
    operands.event = &event;
    const cl_int error = operation_for(step.type).enqueue(operands);
    if (error != CL_SUCCESS) {
      Refusal& refusal = execution_.refusals[step.type];
      refusal = {refusal.count + 1, error};
    } else if (event != nullptr) {
      events_[step.id] = event;
      unfinished_[step.queue].push_back(step.id);
      unread_.insert(step.id);
    }
  }

  Operands operands_of(const Step& step) {
    Operands operands = {.platform = session_.platform(),
                         .context = session_.context(),
                         .queue = queues_[step.queue],
                         .host = host_,
                         .blocking = step.blocking,
                         .flags = step.flags,
                         .bytes = step.extent[0],
                         .dimensions = dimensions_of(step),
                         .extent = step.extent.data(),
                         .local_size = step.local_size[0] != 0 ? step.local_size.data() : nullptr};
    if (kernel_users_.contains(step.type)) {
      operands.kernel = session_.kernel(speed_.iterations(step), step.duration);
    }
    for (std::size_t i = 0; i < step.memory.size(); ++i) {
      operands.mem.at(i) = memory_[step.memory[i]].mem;
      operands.svm.at(i) = memory_[step.memory[i]].svm;
    }
    if (!step.memory.empty()) operands.mapped = &memory_[step.memory[0]].mapped;
    return operands;
  }

  // Reads the counters of a finished command, which shows whether they have changed since the layer
  // read them. An event that no later step needs is released, so that the driver may recycle it.
  void retire(StepId id, const Step& now) {
    const auto event = events_.find(id);
    if (event == events_.end()) return;
    if (unread_.erase(id) > 0) {
      for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_END; ++name) {
        cl_ulong value = 0;
        CLWITNESS_CL(clGetEventProfilingInfo)(event->second, name, sizeof value, &value, nullptr);
      }
    }
    if (const auto use = last_use_.find(id); use != last_use_.end() && use->second > &now) return;
    CLWITNESS_CL(clReleaseEvent)(event->second);
    events_.erase(event);
  }

  const Plan& plan_;
  const Speed& speed_;
  Session session_;
  void* host_;
  std::vector<cl_command_queue> queues_;
  std::vector<MemoryObject> memory_;
  std::set<CommandType> kernel_users_;
  std::unordered_map<StepId, const Step*> last_use_;
  std::unordered_map<StepId, cl_event> events_;
  std::vector<std::vector<StepId>> unfinished_;  // by queue
  std::set<StepId> unread_;
  Execution execution_;
};

}  // namespace

Execution execute(const Plan& plan, const Repetition& repetition, const LiveDevice& device,
                  const Speed& speed) {
  return Executor(plan, device, speed).run(repetition);
}

}  // namespace clwitness::live
