#include "tools/report/backlog.h"

#include <algorithm>

namespace clwitness {

// An ordinary enqueue takes a few microseconds.
constexpr std::int64_t kSlowEnqueue = 50'000;
constexpr std::size_t kDeepestBacklog = 1 << 16;

void BackPressure::merge(const BackPressure& other) {
  if (other.time > time) depth = other.depth;
  calls += other.calls;
  time += other.time;
}

std::optional<CallSplit> Backlog::add(const CommandRow& row) {
  const Command& command = row.command;
  QueueState& queue = queues_[row.queue()];
  std::deque<Stretch>& unfinished = queue.unfinished;
  while (!unfinished.empty() &&
         (unfinished.front().end <= command.entered || unfinished.size() > kDeepestBacklog)) {
    unfinished.pop_front();
  }
  queue.greatest_depth = std::max<std::int64_t>(queue.greatest_depth, std::ssize(unfinished));
  std::optional<CallSplit> split;
  if (!row.blocking() && command.returned - command.entered >= kSlowEnqueue) {
    split = examine(row, queue);
  }
  if (row.works() && row.placed() && row.shape().queue.in_order) {
    unfinished.push_back({row.start(), row.end(), row.kind});
  }
  return split;
}

// The device being busy during a slow call proves nothing. The call must also have returned
// promptly once a command ended.
std::optional<CallSplit> Backlog::examine(const CommandRow& row, QueueState& queue) {
  const HostTime entered = row.command.entered;
  const HostTime returned = row.command.returned;
  const HostTime deadline = returned + row.placement.alignment_error;
  ended_.clear();
  for (const Stretch& stretch : queue.unfinished) {
    if (stretch.end > deadline) break;
    ended_.push_back(stretch);
  }
  const bool ran_inside = row.works() && row.placed() && row.end() <= deadline;
  if (!ran_inside && ended_.empty()) return std::nullopt;
  CallSplit split = split_call(entered, returned, ended_, ran_inside ? &row : nullptr, kinds_);
  if (split.parts.driver > split.parts.total() / 2) return std::nullopt;
  if (!ran_inside) {
    queue.stall_depths.add(std::ssize(queue.unfinished));
    queue.stall_time += split.parts.total();
  }
  return split;
}

// A thread that merely lost its processor stalls at any depth; a full queue only at the greatest.
BackPressure Backlog::back_pressure() {
  BackPressure pressure;
  for (const auto& [id, queue] : queues_) {
    const Distribution& depths = queue.stall_depths;
    if (depths.count() >= 5 && depths.median() >= 2 &&
        depths.quantile(0.2) * 10 >= queue.greatest_depth * 9) {
      pressure.merge({depths.count(), queue.stall_time, depths.median()});
    }
  }
  return pressure;
}

}  // namespace clwitness
