#pragma once

#include <atomic>
#include <cstdint>

#include "layer/os/clock.h"

namespace clwitness::layer {

// A lock for data that one thread nearly always has to itself. Unlike a mutex it can be freed in
// a forked child, whose other threads are gone.
class Lock {
 public:
  bool try_lock() {
    const std::uint32_t held = generation_.load(std::memory_order_relaxed);
    return word_.exchange(held, std::memory_order_acquire) != held;
  }
  void lock() {
    if (!try_lock()) wait(UINT64_MAX);
  }
  bool try_lock_for(HostTime patience) { return try_lock() || wait(patience); }
  void unlock() { word_.store(0, std::memory_order_release); }

  static void free_all_after_fork() { ++generation_; }

 private:
  bool wait(HostTime patience);

  static inline std::atomic<std::uint32_t> generation_{1};
  std::atomic<std::uint32_t> word_{0};
};

// Holds a lock until the end of the scope.
class Locked {
 public:
  explicit Locked(Lock& lock) : lock_(&lock) { lock.lock(); }
  // Gives up after `patience`; test the result.
  Locked(Lock& lock, HostTime patience) : lock_(lock.try_lock_for(patience) ? &lock : nullptr) {}
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() {
    if (lock_ != nullptr) lock_->unlock();
  }

  explicit operator bool() const { return lock_ != nullptr; }

 private:
  Lock* lock_;
};

}  // namespace clwitness::layer
