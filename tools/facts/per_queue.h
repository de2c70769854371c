#pragma once

#include <cstdint>
#include <map>

namespace clwitness {

// Some state for each queue, in bounded memory: when there are too many queues, all states are
// retired and begun anew, which can only lose evidence.
template <typename State>
class PerQueue {
 public:
  template <typename Retire>
  State& get(std::uint32_t queue, Retire retire) {
    if (last_ != nullptr && queue == last_queue_) return *last_;
    if (states_.size() == kMaxQueues && !states_.contains(queue)) retire_all(retire);
    last_queue_ = queue;
    last_ = &states_[queue];
    return *last_;
  }

  State& operator[](std::uint32_t queue) {
    return get(queue, [](State& /*retired*/) {});
  }

  template <typename Retire>
  void retire_all(Retire retire) {
    for (auto& [queue, state] : states_) retire(state);
    states_.clear();
    last_ = nullptr;
  }

 private:
  static constexpr std::size_t kMaxQueues = 1024;

  std::map<std::uint32_t, State> states_;
  std::uint32_t last_queue_ = 0;
  State* last_ = nullptr;
};

}  // namespace clwitness
