#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace clwitness::layer::repair {

// Runs the program's event callbacks, in order, on a device where the stage waits for commands.
//
// A callback may need a lock that the program holds while it enqueues. On the driver's thread it
// would then stall the command that the stage waits for. And since the stage has finished a command
// by the time that its callback is set, most drivers would call that at once, under the same lock.
class CallbackThread {
 public:
  // Returns its number, from 1.
  std::uint64_t post(std::function<void()> callback);
  // Waits a while for those up to that number: on many drivers, the callbacks of the commands that
  // a wait was for have run when it returns.
  void catch_up(std::uint64_t posted);

 private:
  void deliver();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> due_;
  std::uint64_t posted_ = 0;
  std::uint64_t delivered_ = 0;
  std::thread::id thread_;  // it ends when it has nothing to do, so that it outlives no program
  std::chrono::microseconds patience_ = std::chrono::seconds(1);
};

}  // namespace clwitness::layer::repair
