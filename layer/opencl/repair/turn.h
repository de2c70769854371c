#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "layer/os/clock.h"

namespace clwitness::layer::repair {

// The longest that the stage waits for one command. A kernel can wait for the program through
// shared memory, which no hook sees, so every wait must end by itself.
inline constexpr HostTime kPatience = 5000 * kMillisecond;

// Lets one thread at a time run a command, in the order in which they came.
class Turn {
 public:
  using Ticket = std::uint64_t;

  // Takes the turn away from a thread that keeps it for too long, as a cancelled one does.
  Ticket take() {
    std::unique_lock lock(mutex_);
    const Ticket ticket = next_++;
    while (serving_ < ticket) {
      const Ticket holder = serving_;
      const std::chrono::nanoseconds limit(2 * kPatience);
      if (!changed_.wait_for(lock, limit, [&] { return serving_ != holder; })) advance();
    }
    return ticket;
  }

  void pass_on(Ticket ticket) {
    const std::lock_guard guard(mutex_);
    if (serving_ == ticket) advance();
  }

 private:
  void advance() {
    ++serving_;
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Ticket next_ = 0;
  Ticket serving_ = 0;
};

}  // namespace clwitness::layer::repair
