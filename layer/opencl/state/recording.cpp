#include "layer/opencl/state/recording.h"

#include <utility>

#include "layer/opencl/lifetime.h"

namespace clwitness::layer {

ThreadState* Recording::take_thread_state() {
  constexpr std::uint32_t kMaxWriters = 1 << 16;
  const Locked locked(lock_);
  if (idle_thread_ != nullptr) return std::exchange(idle_thread_, idle_thread_->next_idle);
  if (writers_ == kMaxWriters) return nullptr;
  auto* thread = new ThreadState(*this, writers_++, settings_.sample);
  thread->older = newest_thread_.load();
  newest_thread_.store(thread);
  return thread;
}

void Recording::give_back(ThreadState& thread) {
  // A cancelled thread may have been inside a call.
  thread.writer.set_open_call({});
  thread.writer.sync();
  thread.marks = thread.depth = 0;
  thread.introduced = thread.in_early_callback = false;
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
      write_process(thread.writer, settings_, source, functions_);
      thread.stamp();
      thread.writer.sync();
      file.publish();
      close_trace_at_exit();
    }
  }
  write_thread(thread.writer);
}

void Recording::close() {
  file.mark_closed();
  for (ThreadState* thread = newest_thread_; thread != nullptr; thread = thread->older) {
    thread->writer.seal();
  }
}

void ThreadState::take_snapshot() noexcept try {
  write_clock_snapshot(writer);
} catch (const std::bad_alloc&) {
  recording.file.stop(ENOMEM);
}

}  // namespace clwitness::layer
