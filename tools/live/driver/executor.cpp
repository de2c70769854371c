#include "tools/live/driver/executor.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <set>
#include <thread>
#include <unordered_map>

#include "tools/live/driver/handshake.h"
#include "tools/live/driver/operations.h"

namespace clwitness::live {
namespace {

struct MemoryObject {
  cl_mem mem = nullptr;
  void* svm = nullptr;
  void* mapped = nullptr;
};

MemoryObject create_memory(Session& session, const PlanMemory& memory) {
  if (memory.kind == PlanMemory::Kind::kShared) {
    return {.svm = session.allocate_svm(memory.bytes(), CL_MEM_READ_WRITE)};
  }
  void* host = takes_host_pointer(memory) ? host_block(memory.bytes()) : nullptr;
  if (memory.kind == PlanMemory::Kind::kBuffer) {
    return {session.create_buffer(memory.bytes(), memory.flags, host)};
  }
  const cl_channel_type channel = memory.pixel_bytes == 16  ? CL_UNSIGNED_INT32
                                  : memory.pixel_bytes == 8 ? CL_UNSIGNED_INT16
                                                            : CL_UNSIGNED_INT8;
  const cl_image_format format = {CL_RGBA, channel};
  const auto [width, height, depth] = memory.extent;
  const cl_mem_object_type type = depth > 1 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
  const cl_image_desc shape = {type, width, height, depth};
  return {created("create an image", CLWITNESS_CL(clCreateImage), session.context(), memory.flags,
                  &format, &shape, host)};
}

class Executor {
 public:
  Executor(Session& session, const Plan& plan, const std::string& log)
      : session_(session), plan_(plan), log_(log, std::ios::binary) {
    for (const PlanQueue& queue : plan.queues) queues_.push_back(session.create_queue(queue));
    for (const PlanMemory& memory : plan.memory) memory_.push_back(create_memory(session, memory));
    for (const Action& action : plan.actions) {
      for (const ActionId id : action.events) last_use_[id] = &action;
      if (action.is_command() && operation_for(action.type).uses("kernel")) session.build_kernels();
    }
    if (plan.has_handshakes() &&
        !handshaker_.emplace(session_, queues_[0], session.device().handshake).has_memory()) {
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
        set_user_event(events[0], CL_COMPLETE);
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
    const Operation& operation = operation_for(action.type);
    MemoryObject none;
    MemoryObject& first = !action.memory.empty() ? memory_[action.memory.front()] : none;
    const MemoryObject& second = action.memory.size() > 1 ? memory_[action.memory.back()] : none;
    Operands operands = {
        .platform = session_.platform(),
        .context = session_.context(),
        .queue = queues_[action.queue],
        .kernel = operation.uses("kernel") ? kernel_of(action) : nullptr,
        .first = first.mem,
        .second = second.mem,
        .first_svm = first.svm,
        .second_svm = second.svm,
        .host_memory = host_,
        .mapped = first.mapped,
        .blocking = action.blocking,
        .map_flags = action.flags,
        .migration_flags = action.flags,
        .bytes = action.extent[0],
        .dimensions = action.dimensions(),
        .region = action.extent.data(),
        .global_size = action.extent.data(),
        .local_size = action.local_size[0] != 0 ? action.local_size.data() : nullptr,
        .wait_count = static_cast<cl_uint>(wait_list.size()),
        .wait_list = wait_list.empty() ? nullptr : wait_list.data()};
    const cl_int error = operation.enqueue(operands);
    const CommandId command = next_command_++;
    first.mapped = operands.mapped;
    if (error != CL_SUCCESS) ++execution_.refusals[{action.type, error}];
    if (error != CL_SUCCESS || operands.event == nullptr) return;
    events_[action.id] = operands.event;
    unfinished_[action.queue].push_back(action.id);
    unread_.insert(action.id);
    if (!action.handshake) return;
    if (auto handshake = handshaker_->hold(operands.queue, operands.event, action.duration)) {
      handshake->command = command;
      log_.write(reinterpret_cast<const char*>(&*handshake), sizeof *handshake).flush();
    }
  }

  cl_kernel kernel_of(const Action& action) {
    if (action.handshake) return handshaker_->kernel_for(action.duration);
    return session_.kernel(session_.device().speed.iterations(action), action.duration);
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

  Session& session_;
  const Plan& plan_;
  std::ofstream log_;
  CommandId next_command_ = setup_commands(plan_, session_.device());
  void* host_ = host_block(std::max<std::size_t>(plan_.host_bytes(), 1));
  std::optional<Handshaker> handshaker_;
  std::vector<cl_command_queue> queues_;
  std::vector<MemoryObject> memory_;
  std::unordered_map<ActionId, const Action*> last_use_;
  std::unordered_map<ActionId, cl_event> events_;
  std::map<std::size_t, std::vector<ActionId>> unfinished_;  // by queue
  std::set<ActionId> unread_;
  Execution execution_;
};

}  // namespace

Execution execute(Session& session, const Plan& plan, const Repetition& repetition,
                  const std::string& log) {
  return Executor(session, plan, log).run(repetition);
}

std::vector<Handshake> logged_handshakes(const std::filesystem::path& log) {
  std::vector<Handshake> all;
  std::ifstream file(log, std::ios::binary);
  for (Handshake one; file.read(reinterpret_cast<char*>(&one), sizeof one);) all.push_back(one);
  return all;
}

std::size_t setup_commands(const Plan& plan, const LiveDevice& device) {
  return plan.has_handshakes() && is_mapped(device.handshake.memory) ? 1 : 0;
}

}  // namespace clwitness::live
