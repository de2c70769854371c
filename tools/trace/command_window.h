#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

#include "tools/model/observer.h"
#include "tools/trace/event_names.h"

namespace clwitness {

// Holds the most recent commands and calls back from the observer, so that what later records say
// of a command is in it when it is delivered.
class CommandWindow {
 public:
  CommandWindow(TraceObserver& observer, CommandCounts& counts)
      : observer_(observer), counts_(counts) {}

  // A blank pending command, for the caller to fill in and then pass to enqueued().
  Command& add_command(EventKey key);
  void enqueued(Command& command);

  // The command that still awaits its completion, for the caller to fill in and then pass to
  // completed(). Null when there is none.
  Command* find_pending(EventKey key);
  void completed(EventKey key, Command& command);

  // Null once the command has been delivered.
  Command* find_held(EventKey key);
  Command* find_held_by_id(CommandId id) { return is_held(id) ? &slot(id).command : nullptr; }
  std::optional<EventRef> find_event(EventKey key) const;
  EventRef create_user_event(EventKey key) { return {user_events_.create(key), true}; }

  void add_call(Call call);
  void add_skipped(Skipped skipped) { hold({next_id_, std::move(skipped)}, 0); }
  void add_gap(Gap gap);
  void add_query(EventKey key, const ProfilingQuery& query);

  // Delivers all that is left.
  void finish();

 private:
  static constexpr CommandId kNoCommand = ~CommandId{0};

  struct Slot {
    Command command;
    EventKey key = 0;
    CommandId next_on_queue = kNoCommand;
  };
  // The undelivered commands of a queue whose completion nothing has implied yet.
  struct QueueList {
    CommandId first = kNoCommand;
    CommandId last = kNoCommand;
  };
  struct HeldQuery {
    ProfilingQuery query;
    CommandId command;
  };
  struct UserEventQuery {
    std::uint64_t event;
  };
  struct HeldCall {
    CommandId next_command;  // goes out before this one
    std::variant<Call, HeldQuery, UserEventQuery, Skipped, Gap> call;
  };

  Slot& slot(CommandId id);
  bool is_held(CommandId id) const { return id >= delivered_ && id < next_id_; }
  QueueList& queue_list(std::uint32_t queue);
  void imply_done(Command& command, HostTime time);
  void imply_queue_done(std::uint32_t queue, CommandId before, HostTime enqueued_by, HostTime time);
  void hold(HeldCall call, std::size_t references);
  void deliver_next();
  void deliver_call();
  void find_shared_counters(Slot& earlier);
  void retire(Slot& retiring);
  bool has_failed(EventRef event);
  void deliver(Command& command);

  TraceObserver& observer_;
  CommandCounts& counts_;
  std::vector<Slot> ring_;
  CommandId next_id_ = 0;
  CommandId delivered_ = 0;
  std::uint32_t stretch_ = 0;
  std::deque<HeldCall> calls_;
  std::size_t held_references_ = 0;
  std::unordered_map<std::uint32_t, QueueList> queues_;
  std::pair<std::uint32_t, QueueList*> last_queue_ = {0, nullptr};
  CommandKeys keys_;
  UserEvents user_events_;
  // Commands still pending when their turn came.
  std::map<EventKey, Command> stragglers_;
};

}  // namespace clwitness
