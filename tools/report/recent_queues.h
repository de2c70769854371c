#pragma once

#include <cstdint>
#include <map>

namespace clwitness {

// State for each queue. A program may make queues without end, so the oldest are forgotten.
template <typename State>
class RecentQueues {
 public:
  State& operator[](std::uint32_t queue) {
    if (states_.size() == kLimit && !states_.contains(queue)) states_.erase(states_.begin());
    return states_[queue];
  }

  auto begin() { return states_.begin(); }
  auto end() { return states_.end(); }

 private:
  static constexpr std::size_t kLimit = 4096;

  std::map<std::uint32_t, State> states_;
};

}  // namespace clwitness
