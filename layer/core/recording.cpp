#include "layer/core/recording.h"

#include <utility>

#include "layer/core/clusters.h"
#include "layer/core/milestone.h"
#include "layer/os/mapping_guard.h"

namespace clwitness::layer {
namespace {

// The threads' writers have the ids below it.
constexpr std::uint32_t kLastingWriter = 0xFFFF;

}  // namespace

Recording::Recording(const Settings& chosen, const ProcessRecord& process, void (*on_open)())
    : settings(chosen),
      file(chosen, [this] { start_again(); }),
      budget(chosen.budget),
      process_(process),
      on_open_(on_open),
      lasting_writer_(file, kLastingWriter) {}

ThreadState* Recording::take_thread_state() {
  const Locked locked(lock_);
  if (idle_thread_ != nullptr) return std::exchange(idle_thread_, idle_thread_->next_idle);
  if (writers_ == kLastingWriter) return nullptr;
  auto* thread = new ThreadState(*this, writers_++, settings.budget == 0 ? 0 : settings.sample);
  thread->older = newest_thread_.load();
  newest_thread_.store(thread);
  return thread;
}

void Recording::give_back(ThreadState& thread) {
  // A cancelled thread may have been inside a call.
  thread.writer.set_open_call({});
  end_cluster(thread);
  thread.annotations.leave_all_regions(thread.writer);
  thread.writer.sync();
  thread.marks = thread.depth = thread.outer_queue = 0;
  thread.introduced = thread.in_early_callback = thread.own_query = false;
  thread.spin = {};
  thread.event_ids.clear();
  thread.event_places.clear();
  const Locked locked(lock_);
  thread.next_idle = std::exchange(idle_thread_, &thread);
}

void Recording::open(ChunkWriter& writer, Overwritten earlier) {
  file.create(earlier);
  writer.adopt_thread();
  write_process(writer, settings, source_, process_);
  writer.sync();
  writer.update_checksum();
  file.publish();
}

void Recording::start_again() {
  const Locked locked(lock_);
  if (!file.truncated()) return;
  Overwritten earlier{.until = os::now()};
  for (ThreadState* thread = newest_thread_; thread != nullptr; thread = thread->older) {
    earlier.commands += thread->writer.commands();
  }
  open(lasting_writer_, earlier);
}

void Recording::introduce(ThreadState& thread, Source source) {
  thread.introduced = true;
  {
    const Locked locked(lock_);
    if (owner_.exchange(os::process_id()) == 0) {
      const HostTime began = os::now();
      source_ = source;
      open(file.is_ring() ? lasting_writer_ : thread.writer, {});
      reach(file.stopped() ? Milestone::kCouldNotWrite : Milestone::kMadeTrace);
      on_open_();
      thread.unbudgeted_time += os::now() - began;
    }
  }
  thread.writer.adopt_thread();
  write_thread(thread.writer);
  thread.stamp();
}

void Recording::close(ThreadState* closer) {
  ThreadState* const newest = newest_thread_;
  if (closer != nullptr) {
    for (ThreadState* thread = newest; thread != nullptr; thread = thread->older) {
      thread->skipped.write(*closer, os::now(), thread->writer.thread());
    }
    closer->writer.sync();
  }
  file.mark_closed();
  for (ThreadState* thread = newest; thread != nullptr; thread = thread->older) {
    thread->writer.update_checksum();
  }
}

void ThreadState::define(DeviceState& device) {
  // A ring would overwrite the record, so there each chunk repeats it.
  if (recording.file.is_ring()) return;
  const Locked locked(recording.definitions);
  const std::uint32_t file = recording.file.number();
  if (device.defined_in.load(std::memory_order_relaxed) == file) return;
  write_device(writer, os::now(), device.record);
  device.defined_in.store(file, std::memory_order_release);
}

void ThreadState::define(QueueState& queue) {
  const Locked locked(recording.definitions);
  const std::uint32_t file = recording.file.number();
  ShapeSlots::mention(writer, *queue.device_state, ChunkWriter::record_bound(kNumbersOnlyBound));
  write_queue(writer, os::now(), queue.record());
  if (!recording.file.is_ring()) queue.defined_in.store(file, std::memory_order_release);
}

void ThreadState::take_snapshot() noexcept try {
  os::renew_mapping_guard();
  write_clock_snapshot(writer);
} catch (const std::bad_alloc&) {
  recording.file.stop(ENOMEM);
}

}  // namespace clwitness::layer
