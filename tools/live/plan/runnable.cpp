#include <map>
#include <set>

#include "tools/live/driver/operations.h"
#include "tools/live/plan/plan.h"

namespace clwitness::live {
namespace {

// Bounds the work for each action, whatever a trace holds.
constexpr std::size_t kMaxUnsetUserEvents = 256;

// The index of from[index] in `to`, where it is copied on first use.
template <typename Object>
std::size_t adopt(std::size_t index, const std::vector<Object>& from, std::vector<Object>& to,
                  std::map<std::size_t, std::size_t>& adopted) {
  const auto [entry, is_new] = adopted.try_emplace(index, to.size());
  if (is_new) to.push_back(from[index]);
  return entry->second;
}

class RunnablePlan {
 public:
  explicit RunnablePlan(const Plan& original)
      : original_(original), queues_(original.queues.size()) {
    plan_.next_id = original.next_id;
  }

  Plan run() && {
    for (const Action& action : original_.actions) take(action);
    while (!unset_.empty()) set_user_event(*unset_.begin());
    while (!open_maps_.empty()) unmap(open_maps_.begin()->first);
    for (std::size_t queue = 0; queue < plan_.queues.size(); ++queue) {
      if (queues_[queue].unfinished) finish(fresh({.kind = Action::Kind::kFinish, .queue = queue}));
    }
    return std::move(plan_);
  }

 private:
  struct QueueState {
    bool unflushed = false;
    bool unfinished = false;
    // What a wait on this queue may hang on.
    std::set<ActionId> user_events;
    std::set<std::size_t> other_queues;
  };

  void take(Action action) {
    std::erase_if(action.events, [&](ActionId id) {
      return !queue_of_.contains(id) && !user_events_.contains(id);
    });
    switch (action.kind) {
      case Action::Kind::kCommand:
        return take_command(std::move(action));
      case Action::Kind::kFlush:
      case Action::Kind::kFinish:
        if (!queue_numbers_.contains(action.queue)) return;
        action.queue = queue_numbers_[action.queue];
        return action.kind == Action::Kind::kFlush ? flush(action) : finish(action);
      case Action::Kind::kWait:
        return wait(action);
      case Action::Kind::kPause:
        return plan_.actions.push_back(action);
      case Action::Kind::kCreateUserEvent:
        if (unset_.size() == kMaxUnsetUserEvents) set_user_event(*unset_.begin());
        user_events_.insert(action.id);
        unset_.insert(action.id);
        return plan_.actions.push_back(action);
      case Action::Kind::kSetUserEvent:
        for (const ActionId id : action.events) set_user_event(id);
    }
  }

  void take_command(Action action) {
    const Mapping mapping = operation_for(action.type).mapping;
    if (mapping == Mapping::kCloses && !has_open_map(action.memory[0])) return;
    action.queue = adopt(action.queue, original_.queues, plan_.queues, queue_numbers_);
    for (std::size_t& index : action.memory) {
      index = adopt(index, original_.memory, plan_.memory, memory_numbers_);
    }
    if (mapping == Mapping::kCloses) open_maps_.erase(action.memory[0]);
    if (mapping == Mapping::kOpens) {
      // Every map starts at offset 0, and mappings for writing must not overlap.
      if (open_maps_.contains(action.memory[0])) unmap(action.memory[0]);
      open_maps_[action.memory[0]] = action;
    }
    enqueue(action);
  }

  bool has_open_map(std::size_t original_index) const {
    const auto found = memory_numbers_.find(original_index);
    return found != memory_numbers_.end() && open_maps_.contains(found->second);
  }

  void enqueue(const Action& action) {
    QueueState& queue = queues_[action.queue];
    for (const ActionId id : action.events) {
      if (unset_.contains(id)) queue.user_events.insert(id);
      if (user_events_.contains(id) || queue_of_[id] == action.queue) continue;
      const QueueState& other = queues_[queue_of_[id]];
      queue.user_events.insert(other.user_events.begin(), other.user_events.end());
      queue.other_queues.insert(other.other_queues.begin(), other.other_queues.end());
      queue.other_queues.insert(queue_of_[id]);
    }
    if (action.blocking || action.handshake) unblock(action.queue);
    queue.unflushed = queue.unfinished = true;
    queue_of_[action.id] = action.queue;
    plan_.actions.push_back(action);
  }

  void unmap(std::size_t memory) {
    const Action map = open_maps_.extract(memory).mapped();
    const bool svm = plan_.memory[memory].kind == PlanMemory::Kind::kShared;
    Action action = fresh({.queue = map.queue, .memory = {memory}});
    action.type = svm ? CL_COMMAND_SVM_UNMAP : CL_COMMAND_UNMAP_MEM_OBJECT;
    if (!plan_.queues[map.queue].in_order) action.events = {map.id};
    enqueue(action);
  }

  void flush(const Action& action) {
    queues_[action.queue].unflushed = false;
    plan_.actions.push_back(action);
  }

  void finish(const Action& action) {
    unblock(action.queue);
    queues_[action.queue] = {};
    plan_.actions.push_back(action);
  }

  void wait(const Action& action) {
    for (const ActionId id : action.events) {
      user_events_.contains(id) ? set_user_event(id) : unblock(queue_of_[id]);
    }
    if (!action.events.empty()) plan_.actions.push_back(action);
  }

  void unblock(std::size_t index) {
    QueueState& queue = queues_[index];
    while (!queue.user_events.empty()) set_user_event(*queue.user_events.begin());
    for (const std::size_t other : queue.other_queues) {
      if (queues_[other].unflushed) flush(fresh({.kind = Action::Kind::kFlush, .queue = other}));
    }
    queue.other_queues.clear();
  }

  void set_user_event(ActionId id) {
    if (unset_.erase(id) == 0) return;
    for (QueueState& queue : queues_) queue.user_events.erase(id);
    plan_.add({.kind = Action::Kind::kSetUserEvent, .events = {id}});
  }

  Action fresh(Action action) {
    action.id = plan_.next_id++;
    return action;
  }

  const Plan& original_;
  Plan plan_;
  std::vector<QueueState> queues_;
  std::map<std::size_t, std::size_t> queue_numbers_;
  std::map<std::size_t, std::size_t> memory_numbers_;
  std::map<ActionId, std::size_t> queue_of_;  // each command so far
  std::set<ActionId> user_events_;
  std::set<ActionId> unset_;
  std::map<std::size_t, Action> open_maps_;  // by memory
};

}  // namespace

Plan made_runnable(const Plan& plan) { return RunnablePlan(plan).run(); }

}  // namespace clwitness::live
