#include "layer/core/recording.h"

#include <utility>

namespace clwitness::layer {

ThreadState* Recording::take_thread_state() {
  constexpr std::uint32_t kMaxWriters = 1 << 16;
  const Locked locked(lock_);
  if (idle_thread_ != nullptr) return std::exchange(idle_thread_, idle_thread_->next_idle);
  if (writers_ == kMaxWriters) return nullptr;
  auto* thread = new ThreadState(*this, writers_++, settings.sample);
  thread->older = newest_thread_.load();
  newest_thread_.store(thread);
  return thread;
}

void Recording::give_back(ThreadState& thread) {
  // A cancelled thread may have been inside a call.
  thread.writer.set_open_call({});
  thread.writer.sync();
  thread.marks = thread.depth = thread.outer_queue = 0;
  thread.introduced = thread.in_early_callback = thread.own_query = false;
  thread.spin = {};
  thread.event_ids.clear();
  thread.event_places.clear();
  const Locked locked(lock_);
  thread.next_idle = std::exchange(idle_thread_, &thread);
}

void Recording::introduce(ThreadState& thread, Source source) {
  thread.introduced = true;
  thread.writer.set_thread(os::thread_id());
  {
    const Locked locked(lock_);
    if (owner_.exchange(os::process_id()) == 0) {
      file.create();
      write_process(thread.writer, settings, source, process_);
      thread.stamp();
      thread.writer.sync();
      file.publish();
      on_open_();
    }
  }
  write_thread(thread.writer);
}

void Recording::close() {
  file.mark_closed();
  for (ThreadState* thread = newest_thread_; thread != nullptr; thread = thread->older) {
    thread->writer.update_checksum();
  }
}

void ThreadState::define(DeviceState& device) {
  const Locked locked(recording.definitions);
  const std::uint32_t file = recording.file.number();
  if (device.defined_in.load(std::memory_order_relaxed) == file) return;
  write_device(writer, os::now(), device.record);
  device.defined_in.store(file, std::memory_order_release);
}

void ThreadState::define(QueueState& queue) {
  const Locked locked(recording.definitions);
  const std::uint32_t file = recording.file.number();
  write_queue(writer, os::now(), queue.record());
  queue.defined_in.store(file, std::memory_order_release);
}

void ThreadState::take_snapshot() noexcept try {
  write_clock_snapshot(writer);
} catch (const std::bad_alloc&) {
  recording.file.stop(ENOMEM);
}

}  // namespace clwitness::layer
