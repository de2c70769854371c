#pragma once

#include "layer/core/clusters.h"
#include "layer/sycl/objects.h"

// When the counters of finished commands are read. A status query can flush a Level Zero queue, so
// commands are asked about only once they should be over.
namespace clwitness::layer::sycl {

class Collection {
 public:
  Collection(const Runtime& runtime, ThreadState& thread) : runtime_(runtime), thread_(thread) {}
  explicit Collection(const Call& call) : Collection(*call.runtime, *call.thread) {}

  // Takes over a reference to the event.
  void hold(Queue& queue, Handle event, EventEntry entry, bool profiled);

  // The commands before `end` have been waited for.
  void after_finish(Queue& queue, std::uint64_t end);
  void after_wait(std::span<const EventPlace> places);
  // Keeps the backlog of a program that seldom waits short.
  void after_enqueue(Queue& queue, HostTime now);

  // Collects what is over, and lets go of the rest in [first, end) that only the recorder holds. A
  // held event keeps its queue alive.
  void release_unshared(Queue& queue, std::uint64_t first = 0, std::uint64_t end = UINT64_MAX);
  // Collects what is over on all queues, and lets go of all the rest.
  void release_all();

 private:
  // Calls `work` with the queue's pending commands in [first, end), unless they stay locked.
  template <typename Work>
  void with_pending(QueueState& queue, std::uint64_t first, std::uint64_t end, Work work);

  // Stops at the given number of unfinished commands.
  void sweep(QueueState& queue, std::span<Pending> commands, std::size_t misses);
  void sweep_dependencies(QueueState& queue, std::uint64_t end);

  std::optional<std::int32_t> final_status(const Pending& pending);
  void collect(QueueState& queue, Pending& pending, HostTime seen, std::int32_t status);
  void abandon(QueueState& queue, Pending& pending);
  void let_go(QueueState& queue, Pending& pending);

  const Runtime& runtime_;
  ThreadState& thread_;
  CollectionMeter meter_;
};

// Asks the runtime something without the OpenCL recorder taking it for the program's question.
template <typename Ask>
auto ask_privately(ThreadState& thread, Ask ask) {
  thread.own_query = true;
  const auto answer = ask();
  thread.own_query = false;
  return answer;
}

}  // namespace clwitness::layer::sycl
