#pragma once

#include <atomic>
#include <map>
#include <span>
#include <vector>

#include "layer/core/chunk_writer.h"
#include "layer/os/lock.h"

namespace clwitness::layer {

struct QueueState;

// Where a command's event waits to be collected; nowhere when `queue` is null.
struct EventPlace {
  QueueState* queue = nullptr;
  std::uint64_t ordinal = 0;
};

// A command whose event the layer holds a reference to.
class Pending {
 public:
  enum Flag : std::uint8_t {
    kShared = 1,       // the program has the event too
    kProfiled = 2,     // its queue has counters to give
    kSpansQueues = 4,  // finishing this queue need not complete it
    kRecorded = 8,     // only the release is left
    kWatched = 16,     // a callback of the layer's is its last chance to be collected
    kGated = 32,       // it has a wait list, and fails with what is on it
    kComplete = 64,    // a status query has said so
  };

  Pending(void* handle, EventId name, std::uint64_t ordinal, std::uint8_t flags)
      : event(handle), id(name), ordinal_and_flags_(ordinal << 8 | flags) {}

  std::uint64_t ordinal() const { return ordinal_and_flags_ >> 8; }
  bool is(Flag flag) const { return (ordinal_and_flags_ & flag) != 0; }
  void mark(Flag flag) { ordinal_and_flags_ |= flag; }

  void* event;  // null once let go
  EventId id;

 private:
  std::uint64_t ordinal_and_flags_;
};

// How long a thread waits for another that is collecting from the same queue. The other may be
// inside a driver that in turn waits for this thread, so the wait must end.
inline constexpr HostTime kCollectorPatience = 500 * kMillisecond;

// One queue's pending commands, numbered in the order in which their enqueue calls returned.
//
// Any thread may add one at any time, even from a callback that collecting set off. Everything
// else is for the one thread that holds `collector_lock`.
class PendingCommands {
 public:
  [[gnu::noinline, gnu::flatten]] std::uint64_t add(void* event, EventId id, std::uint8_t flags) {
    const Locked locked(arrivals_lock_);
    const std::uint64_t ordinal = end_.load(std::memory_order_relaxed);
    arrivals_.emplace_back(event, id, ordinal, flags);
    end_.store(ordinal + 1, std::memory_order_release);
    return ordinal;
  }

  // The next ordinal.
  std::uint64_t end() const { return end_.load(std::memory_order_acquire); }
  std::size_t size() const {
    const std::uint64_t removed = removed_.load(std::memory_order_acquire);
    return end() - removed;
  }

  // Unlike size(), sure to see an add() that did not see this thread's earlier stores.
  bool empty_for_certain();

  // The next command waits for the one at `upstream`. Any thread may call these two.
  void add_dependency(EventPlace upstream);
  // Moves what the commands in [first, end) waited for to the end of `places`.
  void take_dependencies(std::uint64_t first, std::uint64_t end, std::vector<EventPlace>& places) {
    if (has_dependencies_.load(std::memory_order_relaxed)) move_dependencies(first, end, places);
  }

  Lock collector_lock;

  void take_arrivals();
  // The commands taken so far with an ordinal in [first, end), some perhaps let go already.
  std::span<Pending> between(std::uint64_t first, std::uint64_t end);
  void remove(Pending& pending) {
    pending.event = nullptr;
    ++gaps_;
    removed_.store(removed_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
  // Ends the spans from between().
  void tidy();
  void release_memory();

  // Drops the events without releasing them. Takes the lock itself.
  void forget_all();
  // Starts afresh in a forked child, where the lists may have been caught half changed.
  void disown();

  // This queue's share of Recording::backlog.
  std::size_t counted_backlog = 0;

 private:
  void move_dependencies(std::uint64_t first, std::uint64_t end, std::vector<EventPlace>& places);

  Lock arrivals_lock_;  // for the dependencies too
  std::vector<Pending> arrivals_;
  std::atomic<std::uint64_t> end_{0};
  std::atomic<std::uint64_t> removed_{0};
  std::atomic<bool> has_dependencies_{false};
  std::multimap<std::uint64_t, EventPlace> dependencies_;

  std::vector<Pending> taken_;
  std::size_t first_ = 0;  // all before it are let go
  std::size_t gaps_ = 0;
};

}  // namespace clwitness::layer
