#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tools/import/row.h"

namespace clwitness {

// Without host times, only QUEUED shows whether the rows of a queue are in enqueue order.
class EnqueueOrder {
 public:
  void add(const Row& row) {
    if (row.host_enter || row.host_return || !row.counters[kQueued] || !looks_timed(row)) return;
    const Row::Number before =
        std::exchange(last_queued_[{row.device, row.queue}], row.counters[kQueued]);
    if (row.counters[kQueued] < before && first_backward_line_ == 0)
      first_backward_line_ = row.line;
  }

  // 0 when QUEUED never ran backwards.
  std::uint64_t first_backward_line() const { return first_backward_line_; }

 private:
  std::map<std::pair<std::string, std::string>, Row::Number> last_queued_;
  std::uint64_t first_backward_line_ = 0;
};

}  // namespace clwitness
