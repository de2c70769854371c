#pragma once

#include <algorithm>
#include <atomic>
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

// Runs work(item) for each item, on several threads.
template <typename Items, typename Work>
void parallel_for_each(Items& items, Work work) {
  std::atomic<std::size_t> next = 0;
  const auto take_items = [&](std::size_t /*thread*/) {
    for (std::size_t index; (index = next++) < std::size(items);) work(items[index]);
    return true;
  };
  parallel_in_order(
      std::min<std::size_t>(std::size(items), std::thread::hardware_concurrency() + 1), take_items,
      [](bool) {});
}

// Consumes each batch on the calling thread while another fills the next. fill() gets a batch that
// was consumed, or a new one, and returns whether more may follow.
template <typename Batch, typename Fill, typename Consume>
void pipeline(Fill fill, Consume consume) {
  Batch batch;
  Batch next;
  for (bool more = fill(batch); more; std::swap(batch, next)) {
    auto filling = std::async(std::launch::async, [&] { return fill(next); });
    consume(batch);
    more = filling.get();
  }
  consume(batch);
}

}  // namespace clwitness
