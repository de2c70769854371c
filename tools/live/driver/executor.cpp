#include "tools/live/driver/executor.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <unordered_map>

#include "tools/live/driver/handshake.h"
#include "tools/live/driver/operations.h"
#include "tools/live/driver/session.h"

namespace clwitness::live {
namespace {

class Executor {
 public:
  Executor(const Plan& plan, const LiveDevice& device, const Speed& speed,
           const HandshakeSink& on_handshake)
      : plan_(plan),
        device_(device),
        on_handshake_(on_handshake),
        next_command_(setup_commands(plan, device)),
        speed_(speed),
        session_(device),
        host_(host_block(std::max<std::size_t>(plan.host_bytes(), 1))),
        unfinished_(plan.queues.size()) {
    for (const PlanQueue& queue : plan.queues) queues_.push_back(session_.create_queue(queue));
    for (const PlanMemory& memory : plan.memory) memory_.push_back(session_.create_memory(memory));
    for (const Action& action : plan.actions) {
      for (const ActionId id : action.events) last_use_[id] = &action;
      if (action.is_command() && !action.handshake && operation_for(action.type).uses("kernel")) {
        kernel_users_.insert(action.type);
      }
    }
    if (!kernel_users_.empty()) session_.build_kernels();
    if (plan.has_handshakes() &&
        !handshaker_.emplace(session_, queues_[0], device.handshake).has_memory()) {
      throw std::runtime_error("cannot allocate the memory for handshakes");
    }
  }

  Execution run(const Repetition& repetition) && {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point end = Clock::now() + std::chrono::nanoseconds(repetition.duration);
    do {
      for (const Action& action : plan_.actions) perform(action);
      for (const auto& [id, event] : events_) CLWITNESS_CL(clReleaseEvent)(event);
      events_.clear();
    } while (++execution_.rounds < repetition.rounds && Clock::now() < end);
    return std::move(execution_);
  }

 private:
  // A wait that fails is left for the trace to tell.
  void perform(const Action& action) {
    const std::vector<cl_event> events = events_of(action);
    switch (action.kind) {
      case Action::Kind::kCommand:
        return enqueue(action, events);
      case Action::Kind::kFlush:
        CLWITNESS_CL(clFlush)(queues_[action.queue]);
        return;
      case Action::Kind::kFinish:
        CLWITNESS_CL(clFinish)(queues_[action.queue]);
        for (const ActionId id : unfinished_[action.queue]) retire(id, action);
        return unfinished_[action.queue].clear();
      case Action::Kind::kWait:
        if (!events.empty()) CLWITNESS_CL(clWaitForEvents)(events.size(), events.data());
        for (const ActionId id : action.events) retire(id, action);
        return;
      case Action::Kind::kPause:
        return std::this_thread::sleep_for(std::chrono::nanoseconds(action.duration));
      case Action::Kind::kCreateUserEvent:
        events_[action.id] = session_.create_user_event();
        return;
      case Action::Kind::kSetUserEvent:
        require(CLWITNESS_CL(clSetUserEventStatus)(events[0], CL_COMPLETE), "set a user event");
    }
  }

  // Commands that were refused have no event.
  std::vector<cl_event> events_of(const Action& action) const {
    std::vector<cl_event> events;
    for (const ActionId id : action.events) {
      if (const auto found = events_.find(id); found != events_.end()) {
        events.push_back(found->second);
      }
    }
    return events;
  }

  void enqueue(const Action& action, const std::vector<cl_event>& wait_list) {
    cl_event event = nullptr;
    Operands operands = operands_of(action);
    operands.wait_count = wait_list.size();
    operands.wait_list = wait_list.empty() ? nullptr : wait_list.data();
    operands.event = &event;
    const cl_int error = operation_for(action.type).enqueue(operands);
    const CommandId command = next_command_++;
    if (error != CL_SUCCESS) {
      Refusal& refusal = execution_.refusals[action.type];
      refusal = {refusal.count + 1, error};
    } else if (event != nullptr) {
      events_[action.id] = event;
      unfinished_[action.queue].push_back(action.id);
      unread_.insert(action.id);
      if (action.handshake) shake_hands(action, command, event);
    }
  }

  void shake_hands(const Action& action, CommandId command, cl_event event) {
    if (auto handshake = handshaker_->hold(queues_[action.queue], event, action.duration)) {
      handshake->command = command;
      on_handshake_(*handshake);
    }
  }

  Operands operands_of(const Action& action) {
    Operands operands = {
        .platform = session_.platform(),
        .context = session_.context(),
        .queue = queues_[action.queue],
        .host = host_,
        .blocking = action.blocking,
        .flags = action.flags,
        .bytes = action.extent[0],
        .dimensions = dimensions_of(action),
        .extent = action.extent.data(),
        .local_size = action.local_size[0] != 0 ? action.local_size.data() : nullptr};
    if (action.handshake) {
      operands.kernel =
          handshaker_->kernel(turns_for(action.duration, device_.handshake.ns_per_turn));
    } else if (kernel_users_.contains(action.type)) {
      operands.kernel = session_.kernel(speed_.iterations(action), action.duration);
    }
    for (std::size_t i = 0; i < action.memory.size(); ++i) {
      operands.mem.at(i) = memory_[action.memory[i]].mem;
      operands.svm.at(i) = memory_[action.memory[i]].svm;
    }
    if (!action.memory.empty()) operands.mapped = &memory_[action.memory[0]].mapped;
    return operands;
  }

  // Reads the counters of a finished command, which shows whether they have changed since the layer
  // read them. An event that no later action needs is released, so that the driver may recycle it.
  void retire(ActionId id, const Action& now) {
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
  const LiveDevice& device_;
  const HandshakeSink& on_handshake_;
  CommandId next_command_;
  const Speed& speed_;
  Session session_;
  void* host_;
  std::optional<Handshaker> handshaker_;
  std::vector<cl_command_queue> queues_;
  std::vector<MemoryObject> memory_;
  std::set<CommandType> kernel_users_;
  std::unordered_map<ActionId, const Action*> last_use_;
  std::unordered_map<ActionId, cl_event> events_;
  std::vector<std::vector<ActionId>> unfinished_;  // by queue
  std::set<ActionId> unread_;
  Execution execution_;
};

}  // namespace

Execution execute(const Plan& plan, const Repetition& repetition, const LiveDevice& device,
                  const Speed& speed, const HandshakeSink& on_handshake) {
  return Executor(plan, device, speed, on_handshake).run(repetition);
}

std::size_t setup_commands(const Plan& plan, const LiveDevice& device) {
  return plan.has_handshakes() && shared_memory(device.handshake).mapped ? 1 : 0;
}

}  // namespace clwitness::live
