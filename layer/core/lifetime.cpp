#include "layer/core/lifetime.h"

#include <new>

#include "layer/core/clusters.h"
#include "layer/core/milestone.h"

namespace clwitness::layer {
namespace {

const Settings* process_settings = nullptr;
const ProcessRecord* process_record = nullptr;
Lock starting_lock;
Lock recording_lock;
std::atomic<Recording*> current_recording{nullptr};
std::atomic<bool> exiting{false};

void on_thread_exit(void* state) {
  auto& thread = *static_cast<ThreadState*>(state);
  thread.recording.give_back(thread);
}

// The child keeps what it knows of queues and kernels, which it may go on using. The parent's
// trace and events are not its own.
void on_fork() {
  const os::ErrnoKeeper errno_keeper;
  Lock::free_all_after_fork();
  Recording* inherited = current_recording.exchange(nullptr);
  if (inherited == nullptr) return;
  inherited->file.disown();
  if (auto* thread = static_cast<ThreadState*>(thread_slot.get())) thread->writer.disown();
  thread_slot.set(nullptr);
  recorded_apis.for_each([](const auto& api) { api.forget_events(); });
}

void close_trace(bool drivers_alive) noexcept {
  const os::ErrnoKeeper errno_keeper;
  Recording* recording = current_recording.load();
  if (recording == nullptr || !recording->is_ours()) return;
  // A signal handler or a callback may exit from the middle of a record or of a driver, and a
  // thread that was killed may have left any lock held.
  ThreadState* thread = os::other_threads_were_killed() ? nullptr : this_thread();
  if (thread != nullptr && thread->depth != 0) thread = nullptr;
  try {
    if (thread != nullptr) {
      recording->file.look_for_truncation();
      thread->introduce();
      end_cluster(*thread);
      if (drivers_alive)
        recorded_apis.for_each([&](const auto& api) { api.collect_at_exit(*thread); });
      thread->take_snapshot();
    }
    recording->close(thread);
  } catch (const std::bad_alloc&) {
    recording->file.stop(ENOMEM);
  }
}

void on_program_exit() { close_trace(!exiting.exchange(true)); }

}  // namespace

bool start_recorder(const std::vector<std::string>& other_layers) noexcept try {
  const os::ErrnoKeeper errno_keeper;
  const Locked locked(starting_lock);
  if (process_settings == nullptr) {
    if (!thread_slot.create<on_thread_exit>()) return false;
    auto* process = new ProcessRecord{.other_layers = other_layers};
    process_record = process;
    recorded_apis.for_each([&](const auto& api) { api.describe(*process); });
    process_settings = new Settings(read_settings());
    os::on_fork_in_child(on_fork);
    reach(Milestone::kAttached);
  }
  Recording* recording = current_recording.load();
  if (recording != nullptr && !exiting) recording->file.mark_open();
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

const Settings& recorder_settings() { return *process_settings; }

ThreadState* make_thread_state() noexcept try {
  const os::ErrnoKeeper errno_keeper;
  {
    const Locked locked(recording_lock);
    if (current_recording == nullptr) {
      current_recording = new Recording(*process_settings, *process_record);
    }
  }
  ThreadState* thread = current_recording.load()->take_thread_state();
  if (thread == nullptr) return nullptr;
  thread->error_number = &errno;
  if (thread_slot.set(thread)) return thread;
  thread->recording.give_back(*thread);
  return nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

void close_trace_at_exit() { os::on_process_exit(on_program_exit); }

bool exit_has_begun() { return exiting.load(); }

void close_trace_now() noexcept { close_trace(!exiting); }

}  // namespace clwitness::layer
