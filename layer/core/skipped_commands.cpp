#include "layer/core/skipped_commands.h"

#include <utility>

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
  for (Entry* entry : used_) {
    const std::uint64_t total = entry->count.load(std::memory_order_relaxed);
    const std::uint64_t count = total - std::exchange(entry->written, total);
    if (count == 0) continue;
    if (entry->site) thread.annotations.set_call_site(*entry->site);
    const std::uint32_t slot = thread.begin_command(now, entry->shape, kNumbersOnlyBound, [&] {
      return ShapeDetails{.queue = entry->queue, .kernel = entry->kernel};
    });
    if (slot == ShapeSlots::kAbsent) {
      thread.writer.count_unrecorded(count);
      continue;
    }
    thread.writer.append_reserved(field::Record::kSkipped, now, [&](Encoder& out) {
      out.present_number(field::Skipped::kShape, slot);
      out.number(field::Skipped::kCount, count);
      out.number(field::Skipped::kThread, owner);
    });
    thread.writer.count_commands(count);
  }
}

}  // namespace clwitness::layer
