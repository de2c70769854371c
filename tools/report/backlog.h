#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "tools/base/distribution.h"
#include "tools/report/call_split.h"
#include "tools/report/recent_queues.h"

// What happens inside enqueue calls that were asked not to block.
namespace clwitness {

// A queue that makes the host wait once it holds `depth` commands.
struct BackPressure {
  std::uint64_t calls = 0;
  double time = 0;
  std::int64_t depth = 0;

  void merge(const BackPressure& other);
};

// Follows the unfinished commands of each in-order queue.
class Backlog {
 public:
  explicit Backlog(const CommandKinds& kinds) : kinds_(kinds) {}

  // Takes every command that has host times. For a non-blocking call that was held up by the
  // device, returns where its time went.
  std::optional<CallSplit> add(const CommandRow& row);

  BackPressure back_pressure();

 private:
  struct QueueState {
    std::deque<Stretch> unfinished;
    std::int64_t greatest_depth = 0;
    // Of the calls that returned when an earlier command ended, before their own had run.
    Distribution stall_depths;
    double stall_time = 0;
  };

  std::optional<CallSplit> examine(const CommandRow& row, QueueState& queue);

  const CommandKinds& kinds_;
  RecentQueues<QueueState> queues_;
  std::vector<Stretch> ended_;  // scratch space
};

}  // namespace clwitness
