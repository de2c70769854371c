#include "layer/core/recording.h"

#include <utility>

#include "layer/core/clusters.h"
#include "layer/core/lifetime.h"
#include "layer/core/milestone.h"
#include "layer/os/mapping_guard.h"

namespace clwitness::layer {
namespace {

// The threads' writers have the ids below it.
constexpr std::uint32_t kLastingWriter = 0xFFFF;

}  // namespace

Recording::Recording(const Settings& chosen, const ProcessRecord& process)
    : settings(chosen),
      file(chosen, [this] { start_again(); }),
      budget(chosen.budget),
      process_(process),
      lasting_writer_(file, kLastingWriter) {}

ThreadState* Recording::take_thread_state() {
  const Locked locked(lock_);
  if (idle_thread_ != nullptr) return std::exchange(idle_thread_, idle_thread_->next_idle);
  if (writers_ == kLastingWriter) return nullptr;
  return &threads_.add(*this, writers_++, settings.budget == 0 ? 0U : settings.sample);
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
  threads_.for_each([&](ThreadState& thread) { earlier.commands += thread.writer.commands(); });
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
      close_trace_at_exit();
      thread.unbudgeted_time += os::now() - began;
    }
  }
  thread.writer.adopt_thread();
  write_thread(thread.writer);
  thread.stamp();
}

void Recording::close(ThreadState* closer) {
  if (closer != nullptr) {
    threads_.for_each([&](ThreadState& thread) {
      thread.skipped.write(*closer, os::now(), thread.writer.thread());
    });
    closer->writer.sync();
  }
  file.mark_closed();
  threads_.for_each([](ThreadState& thread) { thread.writer.update_checksum(); });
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
  mention(writer, *queue.device_state);
  write_queue(writer, os::now(), queue);
  if (!recording.file.is_ring()) queue.defined_in.store(file, std::memory_order_release);
}

void ThreadState::take_snapshot() noexcept {
  using Field = field::ClockSnapshot;
  os::renew_mapping_guard();
  const HostTime before = os::now();
  const std::array clocks = {os::monotonic_time(), os::time_since_boot(), os::time_since_1970()};
  const CallTimes times{before, os::now()};
  guarded([&] {
    write_numbers(writer, field::Record::kClockSnapshot, times.returned,
                  {{Field::kDuration, writer.duration(times)},
                   {Field::kMonotonic, clocks[0]},
                   {Field::kBoottime, clocks[1]},
                   {Field::kRealtime, clocks[2]}});
  });
}

}  // namespace clwitness::layer
