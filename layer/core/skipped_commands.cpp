#include "layer/core/skipped_commands.h"

#include <utility>

#include "layer/core/command_records.h"

namespace clwitness::layer {

void SkippedCommands::look_up_kind(std::uint64_t kind) {
  constexpr std::size_t kMostKinds = 1 << 14;
  latest_kind_ = 0;
  if (times_seen_.size() == kMostKinds) times_seen_.clear();
  latest_times_seen_ = &times_seen_[kind];
  latest_kind_ = kind;
}

Shape SkippedCommands::key_of(const Shape& shape) const {
  Shape key = shape;
  if (ignores_sizes_) {
    key.extents = {};
    key.size = key.local_size = {};
    key.bytes = 0;
  }
  return key;
}

SkippedCommands::Entry& SkippedCommands::place_of(const Shape& key) {
  for (std::size_t place = key.hash();; ++place) {
    Entry& entry = (*entries_)[place % kPlaces];
    if (entry.count.load(std::memory_order_relaxed) == 0 || entry.shape == key) return entry;
  }
}

bool SkippedCommands::look_up_shape(const Shape& shape) {
  if (entries_ == nullptr) return false;
  Entry& entry = ignores_sizes_ ? place_of(key_of(shape)) : place_of(shape);
  if (entry.count.load(std::memory_order_relaxed) == 0) return false;
  latest_ = &entry;
  return true;
}

void SkippedCommands::add(const Shape& shape, const ShapeDetails& details, ChunkWriter& writer,
                          ShapeSlots& slots) {
  const bool full = used_.size() == kPlaces / 2;
  if (full) write(writer, slots, os::now());

  const Locked locked(lock_);
  if (entries_ == nullptr) entries_ = std::make_unique<std::array<Entry, kPlaces>>();
  if (full) {
    for (Entry* entry : std::exchange(used_, {})) entry->count = 0;
    ignores_sizes_ = true;
  }
  const Shape key = key_of(shape);
  Entry& entry = place_of(key);
  used_.push_back(&entry);
  entry.shape = key;
  entry.queue = details.queue;
  entry.kernel = details.kernel;
  entry.written = 0;
  entry.count = 1;
  latest_ = &entry;
}

void SkippedCommands::write(ChunkWriter& writer, ShapeSlots& slots, HostTime now) {
  // At exit, a signal may have stopped the counting thread while it held the lock.
  const Locked locked(lock_, kCollectorPatience);
  if (!locked) return;
  constexpr std::size_t kBound = ChunkWriter::record_bound(kNumbersOnlyBound);
  for (Entry* entry : used_) {
    const std::uint64_t count = entry->count.load(std::memory_order_relaxed);
    if (count == entry->written) continue;
    const std::uint32_t slot = slots.slot_for(writer, now, entry->shape, kBound, [&] {
      return ShapeDetails{.queue = entry->queue, .kernel = entry->kernel};
    });
    write_skipped(writer, now, slot, count - std::exchange(entry->written, count));
  }
}

}  // namespace clwitness::layer
