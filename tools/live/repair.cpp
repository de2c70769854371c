#include <map>
#include <set>

#include "tools/live/operations.h"
#include "tools/live/plan.h"

namespace clwitness::live {
namespace {

// Bounds the work for each step, whatever a trace holds.
constexpr std::size_t kMaxUnsetUserEvents = 256;

// The index of from[index] in `to`, where it is copied on first use.
template <typename Object>
std::size_t adopt(std::size_t index, const std::vector<Object>& from, std::vector<Object>& to,
                  std::map<std::size_t, std::size_t>& adopted) {
  const auto [entry, is_new] = adopted.try_emplace(index, to.size());
  if (is_new) to.push_back(from[index]);
  return entry->second;
}

class Repairer {
 public:
  explicit Repairer(const Plan& original) : original_(original), queues_(original.queues.size()) {
    plan_.next_id = original.next_id;
  }

  Plan run() && {
    for (const Step& step : original_.steps) take(step);
    while (!unset_.empty()) set_user_event(*unset_.begin());
    while (!open_maps_.empty()) unmap(open_maps_.begin()->first);
    for (std::size_t queue = 0; queue < plan_.queues.size(); ++queue) {
      if (queues_[queue].unfinished) finish(fresh({.kind = Step::Kind::kFinish, .queue = queue}));
    }
    return std::move(plan_);
  }

 private:
  struct QueueState {
    bool unflushed = false;
    bool unfinished = false;
    // What a wait on this queue may hang on.
    std::set<StepId> user_events;
    std::set<std::size_t> other_queues;
  };

  void take(Step step) {
    std::erase_if(step.events,
                  [&](StepId id) { return !queue_of_.contains(id) && !user_events_.contains(id); });
    switch (step.kind) {
      case Step::Kind::kCommand:
        return take_command(std::move(step));
      case Step::Kind::kFlush:
      case Step::Kind::kFinish:
        if (!queue_numbers_.contains(step.queue)) return;
        step.queue = queue_numbers_[step.queue];
        return step.kind == Step::Kind::kFlush ? flush(step) : finish(step);
      case Step::Kind::kWait:
        return wait(step);
      case Step::Kind::kPause:
        return plan_.steps.push_back(step);
      case Step::Kind::kCreateUserEvent:
        if (unset_.size() == kMaxUnsetUserEvents) set_user_event(*unset_.begin());
        user_events_.insert(step.id);
        unset_.insert(step.id);
        return plan_.steps.push_back(step);
      case Step::Kind::kSetUserEvent:
        for (const StepId id : step.events) set_user_event(id);
    }
  }

  void take_command(Step step) {
    const Mapping mapping = operation_for(step.type).mapping;
    if (mapping == Mapping::kCloses && !is_mapped(step.memory[0])) return;
    step.queue = adopt(step.queue, original_.queues, plan_.queues, queue_numbers_);
    for (std::size_t& index : step.memory) {
      index = adopt(index, original_.memory, plan_.memory, memory_numbers_);
    }
    if (mapping == Mapping::kCloses) open_maps_.erase(step.memory[0]);
    if (mapping == Mapping::kOpens) {
      // Every map starts at offset 0, and mappings for writing must not overlap.
      if (open_maps_.contains(step.memory[0])) unmap(step.memory[0]);
      open_maps_[step.memory[0]] = step;
    }
    enqueue(step);
  }

  bool is_mapped(std::size_t original_index) const {
    const auto found = memory_numbers_.find(original_index);
    return found != memory_numbers_.end() && open_maps_.contains(found->second);
  }

  void enqueue(const Step& step) {
    QueueState& queue = queues_[step.queue];
    for (const StepId id : step.events) {
      if (unset_.contains(id)) queue.user_events.insert(id);
      if (user_events_.contains(id) || queue_of_[id] == step.queue) continue;
      const QueueState& other = queues_[queue_of_[id]];
      queue.user_events.insert(other.user_events.begin(), other.user_events.end());
      queue.other_queues.insert(other.other_queues.begin(), other.other_queues.end());
      queue.other_queues.insert(queue_of_[id]);
    }
    if (step.blocking) unblock(step.queue);
    queue.unflushed = queue.unfinished = true;
    queue_of_[step.id] = step.queue;
    plan_.steps.push_back(step);
  }

  void unmap(std::size_t memory) {
    const Step map = open_maps_.extract(memory).mapped();
    const bool svm = plan_.memory[memory].kind == PlanMemory::Kind::kShared;
    Step step = fresh({.queue = map.queue, .memory = {memory}});
    step.type = svm ? CL_COMMAND_SVM_UNMAP : CL_COMMAND_UNMAP_MEM_OBJECT;
    if (!plan_.queues[map.queue].in_order) step.events = {map.id};
    enqueue(step);
  }

  void flush(const Step& step) {
    queues_[step.queue].unflushed = false;
    plan_.steps.push_back(step);
  }

  void finish(const Step& step) {
    unblock(step.queue);
    queues_[step.queue] = {};
    plan_.steps.push_back(step);
  }

  void wait(const Step& step) {
    for (const StepId id : step.events) {
      user_events_.contains(id) ? set_user_event(id) : unblock(queue_of_[id]);
    }
    if (!step.events.empty()) plan_.steps.push_back(step);
  }

  void unblock(std::size_t index) {
    QueueState& queue = queues_[index];
    while (!queue.user_events.empty()) set_user_event(*queue.user_events.begin());
    for (const std::size_t other : queue.other_queues) {
      if (queues_[other].unflushed) flush(fresh({.kind = Step::Kind::kFlush, .queue = other}));
    }
    queue.other_queues.clear();
  }

  void set_user_event(StepId id) {
    if (unset_.erase(id) == 0) return;
    for (QueueState& queue : queues_) queue.user_events.erase(id);
    plan_.add({.kind = Step::Kind::kSetUserEvent, .events = {id}});
  }

  Step fresh(Step step) {
    step.id = plan_.next_id++;
    return step;
  }

  const Plan& original_;
  Plan plan_;
  std::vector<QueueState> queues_;
  std::map<std::size_t, std::size_t> queue_numbers_;
  std::map<std::size_t, std::size_t> memory_numbers_;
  std::map<StepId, std::size_t> queue_of_;  // each command so far
  std::set<StepId> user_events_;
  std::set<StepId> unset_;
  std::map<std::size_t, Step> open_maps_;  // by memory
};

}  // namespace

Plan repaired(const Plan& plan) { return Repairer(plan).run(); }

}  // namespace clwitness::live
