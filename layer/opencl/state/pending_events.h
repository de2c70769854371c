#pragma once

#include <CL/cl.h>

#include <atomic>
#include <span>
#include <vector>

#include "layer/core/chunk_writer.h"
#include "layer/os/lock.h"

namespace clwitness::layer {

// A command whose event the layer holds a reference to.
class Pending {
 public:
  enum Flag : std::uint8_t {
    kShared = 1,       // the program has the event too
    kProfiled = 2,     // its queue has counters to give
    kSpansQueues = 4,  // finishing this queue need not complete it
    kRecorded = 8,     // only the release is left
    kWatched = 16,     // a callback of the layer's is set on it
  };

  Pending(cl_event handle, EventId name, std::uint64_t ordinal, std::uint8_t flags)
      : event(handle), id(name), ordinal_and_flags_(ordinal << 8 | flags) {}

  std::uint64_t ordinal() const { return ordinal_and_flags_ >> 8; }
  bool is(Flag flag) const { return (ordinal_and_flags_ & flag) != 0; }
  void mark(Flag flag) { ordinal_and_flags_ |= flag; }

  cl_event event;  // null once let go
  EventId id;

 private:
  std::uint64_t ordinal_and_flags_;
};

// How long a thread waits for another's harvest of the same queue. The other may be inside a
// driver that in turn waits for this thread, so the wait must end.
inline constexpr HostTime kHarvestPatience = 500 * kMillisecond;

// A program that waits once in this many commands is never swept in between.
inline constexpr std::size_t kLeastUpkeepGap = 256;

// One queue's pending commands, numbered in the order in which their enqueue calls returned.
//
// Any thread may add one at any time, even from a callback that a harvest set off. Everything
// else is for the one thread that holds `harvest_lock`.
class PendingEvents {
 public:
  [[gnu::always_inline, gnu::flatten]] std::uint64_t add(cl_event event, EventId id,
                                                         std::uint8_t flags) {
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

  Lock harvest_lock;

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
  Lock arrivals_lock_;
  std::vector<Pending> arrivals_;
  std::atomic<std::uint64_t> end_{0};
  std::atomic<std::uint64_t> removed_{0};

  std::vector<Pending> taken_;
  std::size_t first_ = 0;  // all before it are let go
  std::size_t gaps_ = 0;
};

}  // namespace clwitness::layer
