#include "tools/live/probe/probe_plan.h"

#include "tools/live/driver/operations.h"

namespace clwitness::live {
namespace {

enum ProbeQueue : std::size_t { kMainQueue, kSecondQueue, kUnorderedQueue };

constexpr std::size_t kProbeBufferBytes = 4 << 20;
constexpr Extent kProbeTransfer = {64 << 10, 1, 1};
constexpr Extent kProbeRegion = {64, 64, 1};

// One pass over every scene. Passes differ, so that each command is seen in each form.
struct Pass {
  cl_mem_flags placement;  // the last two ask for zero-copy
  bool blocking;
  Nanoseconds idle;
  Nanoseconds hold;  // of the longest handshake
};

constexpr Pass kPasses[] = {
    {0, false, 60 * kMillisecond, 25 * kMillisecond},
    {0, true, 120 * kMillisecond, 200 * kMillisecond},
    {CL_MEM_USE_HOST_PTR, false, 240 * kMillisecond, 50 * kMillisecond},
    {CL_MEM_USE_HOST_PTR, true, 60 * kMillisecond, 100 * kMillisecond},
    {CL_MEM_ALLOC_HOST_PTR, false, 120 * kMillisecond, 25 * kMillisecond},
    {CL_MEM_ALLOC_HOST_PTR, true, 240 * kMillisecond, 100 * kMillisecond},
};

class ProbeScenes {
 public:
  ProbeScenes(Plan& plan, const Pass& pass)
      : plan_(plan), pass_(pass), first_memory_(plan.memory.size()) {
    using enum PlanMemory::Kind;
    const PlanMemory kinds[] = {
        {kBuffer, CL_MEM_READ_WRITE | pass.placement, {kProbeBufferBytes, 1, 1}},
        {kImage, CL_MEM_READ_WRITE, kProbeRegion, 4},
        {kShared, CL_MEM_READ_WRITE, kProbeTransfer}};
    for (const PlanMemory& memory : kinds) plan.memory.insert(plan.memory.end(), 2, memory);
  }

  // The tightest host windows, which pin the clock down, and the launch latency.
  void round_trips() {
    for (int i = 0; i < 4; ++i) {
      kernel(0);
      finish();
    }
  }

  // Short ones show an error of fixed size. Long ones show a few percent, on a busy machine too.
  void handshakes() {
    for (const Nanoseconds hold :
         {20 * kMicrosecond, 200 * kMicrosecond, 5 * kMillisecond, pass_.hold}) {
      plan_.add({.type = kNdRangeKernel, .handshake = true, .duration = hold});
      finish();
    }
  }

  void markers_around_work() {
    for (const CommandType type : {kMarker, kBarrier}) {
      plan_.add({.type = type});
      kernel(4 * kMillisecond);
      plan_.add({.type = type});
      kernel(0);
      finish();
    }
  }

  void two_queues() {
    const CommandType types[] = {kMarker, kBarrier, kNdRangeKernel, CL_COMMAND_COPY_BUFFER};
    for (const CommandType type : types) {
      Action follower = action_of(type);
      follower.queue = kSecondQueue;
      follower.events = {kernel(2 * kMillisecond)};
      plan_.add(follower);
      finish(kSecondQueue);
      finish();
    }
  }

  void out_of_order() {
    const ActionId slow = kernel(3 * kMillisecond, kUnorderedQueue);
    kernel(0, kUnorderedQueue);
    kernel(0, kUnorderedQueue, {slow});
    plan_.add({.type = kMarker, .queue = kUnorderedQueue});
    kernel(2 * kMillisecond, kUnorderedQueue);
    plan_.add({.type = kBarrier, .queue = kUnorderedQueue});
    kernel(0, kUnorderedQueue);
    finish(kUnorderedQueue);
  }

  void user_event() {
    const ActionId gate = plan_.add({.kind = Action::Kind::kCreateUserEvent});
    kernel(0, kMainQueue, {gate});
    plan_.add({.type = kMarker});
    pause(10 * kMillisecond);
    plan_.add({.kind = Action::Kind::kSetUserEvent, .events = {gate}});
    finish();
  }

  // Transfers that stand in line show whether their wait is reported as work.
  void transfers_in_line() {
    for (const CommandType type : {CL_COMMAND_WRITE_BUFFER, CL_COMMAND_READ_BUFFER}) {
      Action transfer = action_of(type);
      transfer.extent[0] = kProbeBufferBytes;
      transfer.blocking = false;
      if (type == CL_COMMAND_READ_BUFFER) kernel(8 * kMillisecond);
      for (int i = 0; i < 6; ++i) plan_.add(transfer);
      kernel(8 * kMillisecond);
      finish();
    }
  }

  void every_command_type() {
    for (const Operation& operation : operations()) {
      Action action = action_of(operation.type);
      alone(action);
      if (operation.uses("migration_flags")) {
        // The second time there is nothing to move.
        alone(action);
        action.flags = CL_MIGRATE_MEM_OBJECT_HOST;
        alone(action);
      } else if (operation.type == CL_COMMAND_MAP_IMAGE) {
        alone({.type = CL_COMMAND_UNMAP_MEM_OBJECT, .memory = action.memory});
      }
    }
  }

  void idle() { pause(pass_.idle); }

 private:
  Action action_of(CommandType type) const {
    const Operation& operation = operation_for(type);
    Action action = {.type = type, .blocking = pass_.blocking && operation.uses("blocking")};
    for (const PlanMemory::Kind kind : operation.memory) {
      action.memory.push_back(first_memory_ + 2 * static_cast<std::size_t>(kind) +
                              action.memory.size());
    }
    if (operation.uses("bytes")) action.extent = kProbeTransfer;
    if (operation.uses("region")) action.extent = kProbeRegion;
    if (operation.uses("map_flags")) action.flags = CL_MAP_READ | CL_MAP_WRITE;
    return action;
  }

  void alone(const Action& action) {
    plan_.add(action);
    finish();
  }

  ActionId kernel(Nanoseconds duration, std::size_t queue = kMainQueue,
                  std::vector<ActionId> wait_list = {}) {
    return plan_.add({.type = kNdRangeKernel,
                      .queue = queue,
                      .events = std::move(wait_list),
                      .duration = duration});
  }

  void finish(std::size_t queue = kMainQueue) {
    plan_.add({.kind = Action::Kind::kFinish, .queue = queue});
  }

  void pause(Nanoseconds duration) {
    plan_.add({.kind = Action::Kind::kPause, .duration = duration});
  }

  Plan& plan_;
  const Pass& pass_;
  std::size_t first_memory_;  // two of each kind follow
};

}  // namespace

Plan probe_plan() {
  constexpr void (ProbeScenes::*kScenes[])() = {
      &ProbeScenes::markers_around_work,
      &ProbeScenes::transfers_in_line,
      &ProbeScenes::idle,
      &ProbeScenes::two_queues,
      &ProbeScenes::out_of_order,
      &ProbeScenes::every_command_type,
      &ProbeScenes::handshakes,
  };
  Plan plan = {.queues = {{}, {}, {.in_order = false}}};
  std::vector<ProbeScenes> passes;
  for (const Pass& pass : kPasses) {
    ProbeScenes& scenes = passes.emplace_back(plan, pass);
    for (const auto scene : kScenes) {
      scenes.round_trips();
      (scenes.*scene)();
    }
  }
  // Last, since a driver is known to abort on it.
  for (ProbeScenes& scenes : passes) scenes.user_event();
  return plan;
}

}  // namespace clwitness::live
