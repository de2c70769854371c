#include "layer/opencl/lifetime.h"

#include <new>

#include "layer/opencl/harvest/occasions.h"
#include "layer/opencl/hooks/hook_table.h"
#include "layer/opencl/state/objects.h"
#include "layer/opencl/state/queues.h"

namespace clwitness::layer {
namespace {

const Settings* process_settings = nullptr;
std::span<const FunctionName> process_functions;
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
  event_table.clear();
  for_each_queue([](Queue& queue) { queue.pending.disown(); });
}

void close_trace(bool drivers_alive) noexcept {
  const os::ErrnoKeeper errno_keeper;
  Recording* recording = current_recording.load();
  if (recording == nullptr || !recording->is_ours()) return;
  // A signal handler or a callback may exit from the middle of a record or of a driver.
  ThreadState* thread = this_thread();
  if (thread != nullptr && thread->depth == 0) {
    try {
      thread->introduce();
      if (drivers_alive) harvest_at_close(*thread);
      thread->take_snapshot();
      thread->writer.sync();
    } catch (const std::bad_alloc&) {
      recording->file.stop(ENOMEM);
    }
  }
  recording->close();
}

void on_program_exit() { close_trace(!exiting.exchange(true)); }

}  // namespace

bool start_recorder(std::span<const FunctionName> functions) {
  if (process_settings == nullptr) {
    if (!allocate_object_tables() || !thread_slot.create(on_thread_exit)) return false;
    process_functions = functions;
    process_settings = new Settings(read_settings());
    os::on_fork_in_child(on_fork);
  }
  Recording* recording = current_recording.load();
  if (recording != nullptr && !exiting) recording->file.mark_open();
  return true;
}

ThreadState* make_thread_state() noexcept try {
  const os::ErrnoKeeper errno_keeper;
  {
    const Locked locked(recording_lock);
    if (current_recording == nullptr) {
      current_recording = new Recording(*process_settings, process_functions);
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

void finish_recording() noexcept {
  close_trace(!exiting);
  // The loader's table is about to go, and with it the way to the events still held.
  for_each_queue([](Queue& queue) { queue.pending.forget_all(); });
}

}  // namespace clwitness::layer
