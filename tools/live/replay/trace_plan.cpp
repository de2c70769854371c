#include "tools/live/replay/trace_plan.h"

#include <algorithm>

#include "tools/check/check.h"
#include "tools/live/driver/operations.h"
#include "tools/live/replay/excerpt.h"
#include "tools/live/replay/memory_pool.h"
#include "tools/table/observer.h"

namespace clwitness::live {
namespace {

constexpr std::size_t kMaxQueues = 32;
constexpr std::size_t kMaxEventsInAction = 4096;
constexpr Nanoseconds kLongestPause = 2 * kSecond;
constexpr Nanoseconds kLongestKernel = kSecond;  // a display's watchdog allows two
constexpr Nanoseconds kLongestHold = 250 * kMillisecond;
// The system cannot sleep for less.
constexpr Nanoseconds kShortestPause = 100 * kMicrosecond;
// Up to this, a kernel's time is all launch.
constexpr Nanoseconds kShortestSpin = 5 * kMicrosecond;

constexpr ActionId kFirstUnusedId = ActionId{1} << 62;

ActionId action_id(const EventRef& event) { return event.id * 2 + (event.user_event ? 1 : 0); }

// The command that the replayed excerpt must reach.
CommandId focus_of(const FileVerdict& file, std::size_t device) {
  const Finding* gravest = nullptr;
  for (const Finding& finding : file.findings) {
    if (finding.device != device || finding.level == Level::kAdvice) continue;
    if (gravest == nullptr || finding.level > gravest->level) gravest = &finding;
  }
  return gravest != nullptr && !gravest->commands.empty() ? gravest->commands.front() : 0;
}

std::uint64_t valid_action_flags(const Operation& operation, std::uint64_t flags) {
  if (operation.uses("migration_flags")) {
    return flags & (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
  }
  if (!operation.uses("map_flags")) return 0;
  if ((flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0) return CL_MAP_WRITE_INVALIDATE_REGION;
  const std::uint64_t access = flags & (CL_MAP_READ | CL_MAP_WRITE);
  return access != 0 ? access : CL_MAP_READ;
}

class TracePlanner : public TraceObserver {
 public:
  TracePlanner(const JudgedTrace& trace, std::size_t device, Nanoseconds time_limit,
               Deviations& deviations)
      : file_(trace.verdict()),
        timings_(trace.timings()),
        device_(device),
        focus_(focus_of(file_, device)),
        deviations_(deviations),
        excerpt_(time_limit, deviations) {}

  void on_command(const Command& command) override {
    const Shape& shape = *command.shape;
    if (shape.queue.id == 0 || shape.queue.device != device_) return;
    reached_focus_ = reached_focus_ || command.id >= focus_;
    if (const char* reason = obstacle(command)) {
      ++deviations_.omitted[reason][shape.type];
      return;
    }
    if (file_.info.process.imported()) infer_waits(command.entered);
    note_thread(command.thread);
    Action action = command_action(command);
    QueueProgress& queue = progress_[action.queue];
    queue.done = std::max({queue.done, command.seen_done, command.implied_done});
    queue.busy = true;
    add(std::move(action), command.entered, command.returned, command.shape);
  }

  void on_call(const Call& call) override {
    if (call.result != CL_SUCCESS) return;
    const auto queue = queues_.find(call.queue);
    Action action = {.events = action_ids(call.events)};
    switch (call.kind) {
      case Call::Kind::kFlush:
      case Call::Kind::kFinish:
        if (queue == queues_.end()) return;
        action.kind =
            call.kind == Call::Kind::kFlush ? Action::Kind::kFlush : Action::Kind::kFinish;
        action.queue = queue->second;
        break;
      case Call::Kind::kPoll:
        if (call.status != CL_COMPLETE) return;
        deviations_.changes.insert("Polling an event until it completed became a wait.");
        [[fallthrough]];
      case Call::Kind::kWait:
        action.kind = Action::Kind::kWait;
        break;
      case Call::Kind::kCreateUserEvent:
        if (action.events.empty()) return;
        action = {.kind = Action::Kind::kCreateUserEvent, .id = action.events[0]};
        break;
      case Call::Kind::kSetUserEvent:
        if (call.status < 0) deviations_.changes.insert("No user event was set to an error.");
        action.kind = Action::Kind::kSetUserEvent;
        break;
      default:
        return;
    }
    add(std::move(action), call.entered, call.returned);
  }

  Plan result() && {
    MemoryPool pool(plan_.memory, deviations_);
    for (const RecordedAction& recorded : excerpt_.actions()) {
      plan_.actions.push_back(recorded.action);
      if (recorded.shape != nullptr) pool.provide(plan_.actions.back(), *recorded.shape);
    }
    return std::move(plan_);
  }

 private:
  struct QueueProgress {
    HostTime done = kNoTime;  // when the host knew its commands so far to be complete
    bool busy = false;
  };

  const char* obstacle(const Command& command) const {
    if (command.result != CL_SUCCESS) return "its call failed in the trace";
    if (find_operation(command.shape->type) == nullptr)
      return "clwitness cannot issue that type of command";
    if (queues_.size() == kMaxQueues && !queues_.contains(command.shape->queue.id)) {
      return "the trace has too many queues";
    }
    return nullptr;
  }

  Action command_action(const Command& command) {
    const Shape& shape = *command.shape;
    const Operation& operation = operation_for(shape.type);
    Action action = {.type = shape.type,
                     .queue = queue_number(shape.queue),
                     .events = action_ids(command.wait_list),
                     .blocking = shape.blocking && operation.uses("blocking"),
                     .flags = valid_action_flags(operation, shape.flags),
                     .id = action_id({command.id})};
    if (operation.uses("kernel")) action.duration = kernel_time(command, progress_[action.queue]);
    if (shape.type == kNdRangeKernel && is_known(command.running_from)) {
      action.handshake = true;
      action.duration = capped(command.running_until - command.running_from, kLongestHold);
    } else if (shape.type == kNdRangeKernel) {
      action.extent = bounded_extent(shape.global_size);
      if (!shape.local_size.empty()) action.local_size = bounded_extent(shape.local_size);
    }
    return action;
  }

  std::size_t queue_number(const Queue& queue) {
    const auto [entry, is_new] = queues_.try_emplace(queue.id, queues_.size());
    if (is_new) {
      plan_.queues.push_back({queue.in_order});
      progress_.emplace_back();
    }
    return entry->second;
  }

  // By its counters if they can be believed, else by an earlier launch, else by the host's wait.
  Nanoseconds kernel_time(const Command& command, const QueueProgress& queue) {
    const Timing timing = timings_.of(command.id);
    const std::string& name = command.shape->name;
    Nanoseconds time = 0;
    if (timing.basis == Timing::Basis::kMeasured || timing.basis == Timing::Basis::kCorrected) {
      time = last_times_[name] = timing.duration;
    } else if (timing.finding == nullptr && last_times_.contains(name)) {
      time = last_times_[name];
    } else if (is_known(command.implied_done) && is_known(command.entered)) {
      time = command.implied_done - std::max(command.entered, queue.done);
    }
    return time <= kShortestSpin ? 0 : capped(time, kLongestKernel);
  }

  Nanoseconds capped(Nanoseconds time, Nanoseconds limit) {
    if (time > limit) deviations_.changes.insert("Long kernels or pauses were cut short.");
    return std::min(time, limit);
  }

  std::vector<ActionId> action_ids(const std::vector<EventRef>& events) {
    const std::size_t count = std::min(events.size(), kMaxEventsInAction);
    if (count < events.size()) deviations_.changes.insert("Long wait lists were cut short.");
    std::vector<ActionId> ids(count);
    std::transform(events.end() - count, events.end(), ids.begin(), action_id);
    return ids;
  }

  // A table has no calls, only the time at which each command was known to be complete.
  void infer_waits(HostTime now) {
    for (std::size_t queue = 0; queue < progress_.size(); ++queue) {
      QueueProgress& state = progress_[queue];
      if (!state.busy || (is_known(now) && state.done > now)) continue;
      state.busy = false;
      add({.kind = Action::Kind::kFinish, .queue = queue}, kNoTime, state.done);
    }
  }

  void note_thread(std::uint32_t thread) {
    if (thread_.value_or(thread) != thread) {
      deviations_.changes.insert("The commands of several threads were issued from one.");
    }
    thread_ = thread;
  }

  // Whatever the program did between two calls becomes a pause.
  void add(Action action, HostTime entered, HostTime returned, const Shape* shape = nullptr) {
    if (is_known(entered) && is_known(last_return_) && entered - last_return_ >= kShortestPause) {
      const Nanoseconds pause = capped(entered - last_return_, kLongestPause);
      excerpt_.add({{.kind = Action::Kind::kPause, .duration = pause}}, !reached_focus_);
    }
    if (shape != nullptr || is_known(last_return_)) {
      last_return_ = std::max({last_return_, entered, returned});
    }
    excerpt_.add({std::move(action), shape}, !reached_focus_);
  }

  const FileVerdict& file_;
  const Timings& timings_;
  std::size_t device_;
  CommandId focus_;
  bool reached_focus_ = false;
  Plan plan_ = {.next_id = kFirstUnusedId};
  Deviations& deviations_;
  Excerpt excerpt_;
  std::map<std::uint32_t, std::size_t> queues_;  // by recorded id
  std::vector<QueueProgress> progress_;
  std::map<std::string, Nanoseconds> last_times_;  // by kernel name
  std::optional<std::uint32_t> thread_;
  HostTime last_return_ = kNoTime;  // unknown until the first command
};

}  // namespace

Plan plan_from_trace(const std::filesystem::path& file, std::size_t device, Nanoseconds time_limit,
                     Deviations& deviations) {
  const JudgedTrace trace(file);
  TracePlanner planner(trace, device, time_limit, deviations);
  planner.walk(trace.table());
  return std::move(planner).result();
}

}  // namespace clwitness::live
