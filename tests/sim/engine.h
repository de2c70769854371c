#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "tests/sim/command.h"
#include "tests/sim/counters.h"

namespace clwitness::sim {

// Holds the one lock over every Device, Lane and Command, and does all the waiting.
class Engine {
 public:
  static Engine& instance();

  // An error means that the command was not taken.
  cl_int enqueue(Lane& lane, const CommandPtr& command, bool wants_event);
  // Submits the commands of every queue.
  void flush();
  void finish(const Lane& lane);
  // Returns the command's final status.
  cl_int wait(const Command& command);
  cl_int status(const Command& command);
  Answer query(Command& command, Counter counter);
  cl_int set_user_event(Command& event, cl_int status);
  // Calls back with the final status: at once if it is known, otherwise from the driver's thread.
  void when_done(const CommandPtr& command, std::function<void(cl_int)> callback);
  // The host's clock and the device's, at one moment.
  std::pair<Moment, std::uint64_t> read_clocks(Device& device);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Callback {
    CommandPtr command;
    Moment delay = 0;
    std::function<void(cl_int)> function;
  };

  Engine();
  void submit_all();
  void await(Lock& lock, const Command& command);
  void make_room(Lock& lock, Lane& lane);
  [[noreturn]] void deliver_callbacks();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<CommandPtr> waiting_;  // without a time yet, in enqueue order
  std::list<Callback> callbacks_;
  std::uint64_t callbacks_taken_ = 0;
  bool delivering_ = false;
};

}  // namespace clwitness::sim
