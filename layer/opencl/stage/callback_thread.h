#pragma once

#include <CL/cl.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace clwitness::layer {

using EventFunction = void(CL_CALLBACK*)(cl_event, cl_int, void*);

// Runs the program's event callbacks, in order, where a stage waits for commands.
//
// A callback may need a lock that the program holds while it enqueues. On the driver's thread it
// would then stall the command that the stage waits for. And since the stage has finished a command
// by the time that its callback is set, most drivers would call that at once, under the same lock.
class CallbackThread {
 public:
  // Returns its number, from 1.
  std::uint64_t post(std::function<void()> callback) {
    const std::lock_guard guard(mutex_);
    if (thread_ == std::thread::id()) {
      std::thread thread([this] { deliver(); });
      thread_ = thread.get_id();
      thread.detach();
    }
    due_.push_back(std::move(callback));
    return ++posted_;
  }

  // Waits a while for those up to that number: on many drivers, the callbacks of the commands that
  // a wait was for have run when it returns.
  void catch_up(std::uint64_t posted) {
    std::unique_lock lock(mutex_);
    if (thread_ == std::this_thread::get_id()) return;
    // A callback that waits for this very thread would otherwise cost as much at every wait.
    if (!changed_.wait_for(lock, patience_, [&] { return delivered_ >= posted; })) patience_ /= 2;
  }

 private:
  void deliver() {
    std::unique_lock lock(mutex_);
    while (!due_.empty()) {
      std::function<void()> callback = std::move(due_.front());
      due_.pop_front();
      lock.unlock();
      callback();
      callback = nullptr;
      lock.lock();
      ++delivered_;
      changed_.notify_all();
    }
    thread_ = {};
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> due_;
  std::uint64_t posted_ = 0;
  std::uint64_t delivered_ = 0;
  std::thread::id thread_;  // it ends when it has nothing to do, so that it outlives no program
  std::chrono::microseconds patience_ = std::chrono::seconds(1);
};

}  // namespace clwitness::layer
