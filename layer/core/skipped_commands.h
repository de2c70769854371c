#pragma once

#include <atomic>
#include <memory>

#include "layer/core/annotations.h"
#include "layer/core/shape_slots.h"

namespace clwitness::layer {

struct ThreadState;

// The commands that one thread has only counted, by shape and call site, until they are written.
// That must be before the thread enters or leaves a region.
class SkippedCommands {
 public:
  // False when there was none like it; it then needs add(). `site` may be null.
  [[gnu::always_inline]] bool count(const Shape& shape, const CallSite* site) {
    if ((latest_ == nullptr || !latest_->matches(shape, site)) && !look_up(shape, site)) {
      return false;
    }
    latest_->count.store(latest_->count.load(std::memory_order_relaxed) + 1,
                         std::memory_order_relaxed);
    return true;
  }
  // Counts the first of its like. It may write the others, to make room.
  void add(const Shape& shape, const CallSite* site, const ShapeDetails& details,
           ThreadState& thread);

  // Writes what has been counted since the last time. Any thread may, and then names the `owner`.
  void write(ThreadState& thread, HostTime now, std::uint32_t owner = 0);

 private:
  static constexpr std::size_t kPlaces = 256;

  struct Entry {
    bool matches(const Shape& other, const CallSite* other_site) const {
      return shape == other && (other_site != nullptr ? site == *other_site : !site);
    }

    Shape shape;
    std::optional<CallSite> site;
    const QueueState* queue = nullptr;
    SharedKernelName kernel;
    std::atomic<std::uint64_t> count{0};  // 0 while the entry is unused
    std::uint64_t written = 0;
  };

  bool look_up(const Shape& shape, const CallSite* site);
  Entry& place_of(const Shape& shape, const CallSite* site);

  Entry* latest_ = nullptr;
  Lock lock_;  // for all that write() reads, but the counts
  std::unique_ptr<std::array<Entry, kPlaces>> entries_;
  std::vector<Entry*> used_;
};

}  // namespace clwitness::layer
