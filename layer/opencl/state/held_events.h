#pragma once

#include <atomic>
#include <cstdlib>
#include <utility>

#include "layer/core/command_records.h"
#include "layer/core/recording.h"

// How many references to events the program holds, to show a leak.
namespace clwitness::layer {

[[gnu::noinline]] inline void publish_event_references(ThreadState& thread) noexcept {
  static std::atomic<std::int64_t> held{0};
  static std::atomic<std::int64_t> worth_recording{1024};
  const std::int64_t count = held += std::exchange(thread.event_references, 0);
  if (count < worth_recording || !thread.introduced) return;
  worth_recording = count + count / 4;
  thread.writer.append(field::Record::kHeldEvents, os::now(), kNumbersOnlyBound,
                       [&](Encoder& out) { out.number(field::HeldEvents::kCount, count); });
}

// Threads share a count only now and then, and never while they release what they take.
inline void count_event_references(ThreadState& thread, int change) {
  if (std::abs(thread.event_references += change) >= 64) publish_event_references(thread);
}

}  // namespace clwitness::layer
