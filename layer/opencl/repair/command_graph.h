#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>

#include "layer/opencl/repair/command.h"
#include "layer/opencl/state/queues.h"

namespace clwitness::layer::repair {

using CommandsById = std::map<std::uint64_t, CommandPtr>;

// One queue. Under the graph's lock, but for the first two and the atomics.
struct Lane {
  cl_command_queue handle;
  StagedDevice& device;

  CommandsById last;     // the unfinished commands that no other of this queue waits for
  CommandPtr barrier;    // the latest, while it is unfinished
  std::size_t held = 0;  // commands that may wait for the program
  // Enqueue calls in progress for such commands. The driver may put them ahead of any other.
  std::atomic<std::size_t> held_calls{0};
  std::atomic<bool> refuses_events{false};
  std::uint64_t awaited_until = 0;  // the program has waited for the commands up to this id
  std::uint64_t flushed_until = 0;  // and has flushed those up to this one
  // The latest of its callbacks that went to the CallbackThread.
  std::atomic<std::uint64_t> last_callback{0};
  std::weak_ptr<Command> newest;   // that has an event
  std::weak_ptr<Command> flushed;  // the newest at the stage's last flush
  // Where the flush blocks: the program's callbacks that its own next flush would have called.
  std::vector<std::function<void()>> callbacks;
};

// What an enqueue call asks for.
struct Request {
  const Queue& queue;
  StagedDevice& device;
  cl_command_type type = 0;
  std::string kernel;
  std::span<const cl_event> wait_list;
  bool blocking = false;
  bool readable = false;
  bool unpredictable = false;
};

// What the program's event stands for.
struct EventState {
  CommandPtr command;
  Evidence evidence = Evidence::kNone;
  bool failed = false;
  bool awaited = false;
  std::optional<CounterValues> counters;
  bool held = false;
  bool flushed = false;  // by the program
};

// The unfinished commands of the process, and what each waits for. A command is *held* while it
// may wait for the program, directly or not; otherwise it is *runnable*, and is sure to end.
//
// Every method takes the one lock. None calls a driver, whose callbacks need that lock too.
class CommandGraph {
 public:
  // A command for a call that is about to be made. If it is `held_at_call`, the caller counts it in
  // its lane's `held_calls`, until `add` takes that over or the call fails.
  CommandPtr draft(const Request& request);
  // `program_event` is null unless the program got it. Returns whether the command is runnable.
  bool add(const Pinned& enqueued, cl_event program_event);

  // The program's events. An entry lasts while the program or a callback of its can name it.
  void add_user_event(cl_event event);
  void set_user_event(cl_event event, bool failed);
  void retain(cl_event event);
  void release(cl_event event);
  EventState find(cl_event event);

  // The program's queues.
  struct QueueEnd {
    std::shared_ptr<Lane> lane;  // null if it never had a command
    std::uint64_t last_id = 0;
    std::vector<CommandPtr> last;
    Pinned flushed;
  };
  QueueEnd end_of(std::uint32_t queue_id);
  void retire_queue(std::uint32_t queue_id);
  // Whether the stage may flush the lane, which it must then do.
  bool claim_flush(const std::shared_ptr<Lane>& lane);
  std::vector<std::shared_ptr<Lane>> unflushed_lanes();

  void keep_for_flush(Lane& lane, std::function<void()> callback);
  // The program is about to flush the lane. Returns the callbacks that were kept for that.
  std::vector<std::function<void()>> begin_program_flush(Lane& lane);

  // Completion. Each of these takes the present moment for the latest that the command can have
  // ended at, and the same for all that it waited for.
  void mark_over(const CommandPtr& command, Evidence evidence);
  void mark_failed(const CommandPtr& command);
  void mark_timed(const CommandPtr& command, HostTime duration);
  // The program itself is about to hear of it.
  void mark_awaited(const CommandPtr& command, Evidence evidence);
  void mark_finished(const QueueEnd& end);

  // Waiting.
  Pinned pin(const CommandPtr& command);
  // With `only_if_timed`, none once no runnable command wants timing.
  Pinned oldest_runnable(bool only_if_timed);
  // Changes whenever a command may have started; absent while another than `own` may be running.
  std::optional<std::uint64_t> activity(const Command* own);
  // `overdue` did not end in time, so from now on its like are not waited for. Returns the
  // commands that are no longer taken for runnable.
  std::vector<Pinned> give_up(const Command& overdue);
  // All that are unfinished, when their number has doubled since the last time; else none.
  std::vector<Pinned> backlog();

  // Settling: the commands that are over and still lack their counters, oldest first.
  std::vector<Unsettled> unsettled();
  // Returns the devices whose profile their counters have just refuted.
  std::vector<StagedDevice*> settle(std::span<Unsettled> commands);

 private:
  struct ProgramEvent {
    CommandPtr command;
    std::uint32_t references = 1;
  };
  using Kind = std::tuple<const StagedDevice*, cl_command_type, std::string>;

  void add_dependencies(Command& command, const Request& request);
  void count(const CommandPtr& command, int step);
  void release_followers(const CommandPtr& command);
  void end_with_ancestors(const CommandPtr& command, Evidence evidence);

  static constexpr std::size_t kLeastBacklog = 1024;

  std::mutex mutex_;
  std::uint64_t last_id_ = 0;
  std::unordered_map<cl_event, ProgramEvent> events_;
  std::unordered_map<std::uint32_t, std::shared_ptr<Lane>> lanes_;
  std::set<std::shared_ptr<Lane>> unflushed_;
  CommandsById unfinished_;
  CommandsById unsettled_;
  std::size_t next_backlog_ = kLeastBacklog;

  // Of the devices that time on the host.
  CommandsById runnable_;
  std::size_t runnable_timed_ = 0;
  std::size_t unwatched_ = 0;  // unpredictable commands that nothing else holds back
  std::uint64_t starts_ = 0;
  std::set<Kind> overdue_kinds_;
};

}  // namespace clwitness::layer::repair
