#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <future>
#include <thread>

namespace clwitness {

// Runs work(0) to work(count - 1) on several threads, and hands each result to collect(), in order,
// on the calling thread. Only a few results exist at once, however large `count` is.
template <typename Work, typename Collect>
void parallel_in_order(std::size_t count, Work work, Collect collect) {
  const std::size_t width = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  const auto policy = count > 1 ? std::launch::async : std::launch::deferred;
  std::deque<std::future<decltype(work(0))>> running;
  for (std::size_t next = 0; next < count || !running.empty(); running.pop_front()) {
    while (next < count && running.size() < width) {
      running.push_back(std::async(policy, work, next++));
    }
    collect(running.front().get());
  }
}

}  // namespace clwitness
