#include "layer/core/skipped_commands.h"

#include <utility>

#include "layer/core/command_records.h"
#include "layer/core/recording.h"

namespace clwitness::layer {

SkippedCommands::Entry& SkippedCommands::place_of(const Shape& shape, const CallSite* site) {
  for (std::size_t place = shape.hash() + (site != nullptr ? site->line + site->address : 0);;
       ++place) {
    Entry& entry = (*entries_)[place % kPlaces];
    if (entry.count.load(std::memory_order_relaxed) == 0 || entry.matches(shape, site))
      return entry;
  }
}

bool SkippedCommands::look_up(const Shape& shape, const CallSite* site) {
  if (entries_ == nullptr) return false;
  Entry& entry = place_of(shape, site);
  if (entry.count.load(std::memory_order_relaxed) == 0) return false;
  latest_ = &entry;
  return true;
}

void SkippedCommands::add(const Shape& shape, const CallSite* site, const ShapeDetails& details,
                          ThreadState& thread) {
  // First, since writing may change what `site` points to.
  std::optional<CallSite> kept_site = site != nullptr ? std::optional(*site) : std::nullopt;
  const bool full = used_.size() == kPlaces / 2;
  if (full) write(thread, os::now());

  const Locked locked(lock_);
  if (entries_ == nullptr) entries_ = std::make_unique<std::array<Entry, kPlaces>>();
  if (full) {
    for (Entry* entry : std::exchange(used_, {})) entry->count = 0;
  }
  Entry& entry = place_of(shape, kept_site ? &*kept_site : nullptr);
  used_.push_back(&entry);
  entry.shape = shape;
  entry.site = std::move(kept_site);
  entry.queue = details.queue;
  entry.kernel = details.kernel;
  entry.written = 0;
  entry.count = 1;
  latest_ = &entry;
}

void SkippedCommands::write(ThreadState& thread, HostTime now, std::uint32_t owner) {
  // At exit, a signal may have stopped the counting thread while it held the lock.
  const Locked locked(lock_, kCollectorPatience);
  if (!locked) return;
  Annotations& annotations = thread.annotations;
  for (Entry* entry : used_) {
    const std::uint64_t count = entry->count.load(std::memory_order_relaxed);
    if (count == entry->written) continue;
    if (entry->site) annotations.set_call_site(*entry->site);
    const bool annotated = annotations.any() && entry->shape.outer_queue == 0;
    const std::size_t bound =
        ChunkWriter::record_bound(kNumbersOnlyBound) + (annotated ? annotations.bound() : 0);
    const std::uint32_t slot = thread.shapes.slot_for(thread.writer, now, entry->shape, bound, [&] {
      return ShapeDetails{.queue = entry->queue, .kernel = entry->kernel};
    });
    if (annotated) annotations.write(thread.writer, now);
    write_skipped(thread.writer, now, slot, count - std::exchange(entry->written, count), owner);
  }
}

}  // namespace clwitness::layer
