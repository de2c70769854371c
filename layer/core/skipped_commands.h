#pragma once

#include <atomic>
#include <memory>
#include <unordered_map>

#include "layer/core/shape_slots.h"

namespace clwitness::layer {

// A kind of command is new its first few times, and then rare ever more seldom.
enum class Rarity : std::uint8_t { kCommon, kRare, kNew };

// The commands that one thread has only counted, by shape, until they are written.
class SkippedCommands {
 public:
  // Notes a command of some kind.
  Rarity rarity_of(std::uint64_t kind) {
    constexpr std::uint64_t kStillNew = 5;
    if (kind != latest_kind_) look_up_kind(kind);
    const std::uint64_t times = ++*latest_times_seen_;
    if (times <= kStillNew) return Rarity::kNew;
    return (times & (times - 1)) == 0 ? Rarity::kRare : Rarity::kCommon;
  }

  // False when the shape is new; it then needs add().
  [[gnu::always_inline]] bool count(const Shape& shape) {
    if ((latest_ == nullptr || !(latest_->shape == shape)) && !look_up_shape(shape)) return false;
    latest_->count.store(latest_->count.load(std::memory_order_relaxed) + 1,
                         std::memory_order_relaxed);
    return true;
  }
  // Counts the first command of a shape. It may write the others, to make room.
  void add(const Shape& shape, const ShapeDetails& details, ChunkWriter& writer, ShapeSlots& slots);

  // Writes what has been counted since the last time. Any thread may, through its own writer.
  void write(ChunkWriter& writer, ShapeSlots& slots, HostTime now);
  // The same, for the counting thread, if a kill would lose too much.
  void write_if_due(ChunkWriter& writer, ShapeSlots& slots, HostTime now) {
    constexpr HostTime kInterval = 20 * kMillisecond;
    if (latest_ == nullptr || now < next_write_) return;
    next_write_ = now + kInterval;
    write(writer, slots, now);
  }

  // Counts down to the thread's next look at the clock.
  std::uint32_t until_clock = 0;

 private:
  static constexpr std::size_t kPlaces = 256;

  struct Entry {
    Shape shape;
    const QueueState* queue = nullptr;
    SharedKernelName kernel;
    std::atomic<std::uint64_t> count{0};  // 0 while the entry is unused
    std::uint64_t written = 0;
  };

  void look_up_kind(std::uint64_t kind);
  bool look_up_shape(const Shape& shape);
  Shape key_of(const Shape& shape) const;
  Entry& place_of(const Shape& key);

  std::uint64_t latest_kind_ = 0;
  std::uint64_t* latest_times_seen_ = nullptr;
  Entry* latest_ = nullptr;
  HostTime next_write_ = 0;
  // Once there are too many shapes, sizes no longer tell them apart.
  bool ignores_sizes_ = false;
  std::unordered_map<std::uint64_t, std::uint64_t> times_seen_;

  Lock lock_;  // for all that write() reads, but the counts
  std::unique_ptr<std::array<Entry, kPlaces>> entries_;
  std::vector<Entry*> used_;
};

}  // namespace clwitness::layer
