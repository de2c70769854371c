#pragma once

#include <atomic>
#include <new>
#include <vector>

#include "layer/core/annotations.h"
#include "layer/core/budget.h"
#include "layer/core/cost_meter.h"
#include "layer/core/grow_only_list.h"
#include "layer/core/handle_table.h"
#include "layer/core/records.h"
#include "layer/core/sampler.h"
#include "layer/core/shape_slots.h"
#include "layer/core/skipped_commands.h"
#include "layer/os/process.h"

// Nothing here is ever destroyed, because hooks are still entered from the last exit handlers.
namespace clwitness::layer {

struct ThreadState;

// How often the clocks are compared, and the other occasional work is done.
inline constexpr HostTime kUpkeepInterval = 250 * kMillisecond;

// One trace, and the threads that write it. A forked child starts its own.
class Recording {
 public:
  Recording(const Settings& chosen, const ProcessRecord& process);

  // An ended thread's state is used again, so that short threads cost no memory or file space.
  // Null when there are too many threads.
  ThreadState* take_thread_state();
  void give_back(ThreadState& thread);

  // Opens the trace if need be, and names the calling thread in it.
  void introduce(ThreadState& thread, Source source);
  // Whether the calling process has opened this trace.
  bool is_ours() const { return owner_.load() == os::process_id(); }
  // `closer` writes what other threads have only counted; null when it cannot write.
  void close(ThreadState* closer);

  // True for one caller in each interval.
  bool snapshot_due(HostTime now) {
    HostTime due = next_snapshot_.load(std::memory_order_relaxed);
    return now >= due && next_snapshot_.compare_exchange_strong(due, now + kUpkeepInterval);
  }

  const Settings& settings;
  TraceFile file;
  // Some command was only counted, so its event may be unknown.
  std::atomic<bool> has_gaps{false};
  alignas(64) Budget budget;
  // Held while a device or a queue is defined, so that its record is earlier than any use.
  Lock definitions;
  // The events held for all queues with a long backlog.
  std::atomic<std::size_t> backlog{0};
  // The program's callbacks for a state before completion that have not yet returned. A driver may
  // call them under the locks of their event and of those before it, which a query would wait for.
  std::atomic<std::uint32_t> early_callbacks{0};

 private:
  void open(ChunkWriter& writer, Overwritten earlier);
  void start_again();

  const ProcessRecord& process_;
  std::atomic<std::uint32_t> owner_{0};
  GrowOnlyList<ThreadState> threads_;

  Lock lock_;
  Source source_ = Source::kUnknown;
  // For the process's record, where a thread's chunk cannot hold it for good.
  ChunkWriter lasting_writer_;
  ThreadState* idle_thread_ = nullptr;
  std::uint32_t writers_ = 0;

  alignas(64) std::atomic<HostTime> next_snapshot_{0};
};

// What tells a spinning program's repeats from news, since the thread's last record.
struct Spin {
  HostTime since = 0;  // the entry of the first poll that was not recorded
  std::uint32_t flushed_queue = 0;
  std::uint32_t refused_counter = 0;
  EventId refused_event = kUnknownEvent;
};

// Changes whenever a handle may have come to mean another kernel.
inline std::atomic<std::uint64_t> kernel_generation{1};

// Spares one thread's launches the search for their kernel's name.
class RecentKernels {
 public:
  // `search` returns the name. The thread's next call may change the result.
  template <typename Search>
  [[gnu::always_inline]] const SharedKernelName& name_of(const void* handle, Search search) {
    Entry& entry = entries_[hash_handle(handle) % entries_.size()];
    const std::uint64_t generation = kernel_generation.load(std::memory_order_acquire);
    if (entry.handle != handle || entry.generation != generation)
      entry = {handle, generation, search()};
    return entry.name;
  }

 private:
  struct Entry {
    const void* handle = nullptr;
    std::uint64_t generation = 0;
    SharedKernelName name;
  };
  std::array<Entry, 64> entries_;
};

// A run of one thread's commands, for which one draw decides how much is recorded.
struct Cluster {
  std::uint32_t commands = 0;
  std::uint32_t limit = 0;  // of `commands`, at which next_cluster() is due
  std::uint32_t with_own_event = 0;
  std::array<std::uint32_t, 4> recorded{};  // by EventOrigin
  std::uint32_t recorded_waits = 0;
  std::uint32_t until_measured = 0;
  std::uint32_t drained_queue = 0;  // by the latest wait
  bool in_gap = false;
  bool follows_unwaited = false;
  HostTime began = 0;      // 0 once it has ended
  HostTime rested_at = 0;  // the return of a wait in a gap, unless a command has followed it
};

struct alignas(64) ThreadState {
  ThreadState(Recording& owner, std::uint32_t writer_id, std::uint32_t sample)
      : recording(owner),
        writer(owner.file, writer_id),
        sampler(sample, os::now() * (writer_id + 1) + os::process_id()) {}

  // Runs the recorder's own work. Lack of memory stops the recording, not the program.
  template <typename Work>
  [[gnu::always_inline]] void guarded(Work work) noexcept {
    try {
      work();
    } catch (const std::bad_alloc&) {
      recording.file.stop(ENOMEM);
    }
  }

  // Must precede the thread's first record. `source` matters only if that opens the trace.
  void introduce(Source source = Source::kUnknown) {
    if (!introduced) recording.introduce(*this, source);
  }

  // The time for a record that is about to be written.
  HostTime stamp() noexcept {
    const HostTime now = os::now();
    if (recording.snapshot_due(now)) take_snapshot();
    return now;
  }
  void take_snapshot() noexcept;

  // Write the record of a device or a queue that is new or has changed. A queue's device must have
  // been defined, by any thread.
  void define(DeviceState& device);
  void define(QueueState& queue);

  // Writes all that an Enqueue or Skipped record refers to, and makes room for the record itself.
  // Otherwise like ShapeSlots::slot_for.
  template <typename Describe>
  [[gnu::always_inline]] std::uint32_t begin_command(HostTime time, const Shape& shape,
                                                     std::size_t body_bound, Describe describe) {
    const bool annotated = annotations.any() && shape.outer_queue == 0;
    const std::size_t room =
        ChunkWriter::record_bound(body_bound) + (annotated ? annotations.bound() : 0);
    const std::uint32_t slot = shapes.slot_for(writer, time, shape, room, describe);
    if (!annotated) return slot;
    annotations.write(writer, time);
    return writer.reserve(ChunkWriter::record_bound(body_bound)) ? slot : ShapeSlots::kAbsent;
  }

  // From inside a hook: whether a callback made the call.
  bool in_callback() const { return depth > 1; }

  Recording& recording;
  int* error_number = nullptr;  // the thread's errno
  std::uint32_t marks = 0;      // of the tables that the current call has passed
  std::uint32_t depth = 0;      // hooks and callbacks in progress
  bool introduced = false;
  bool collecting = false;
  bool in_early_callback = false;
  // Set by the recorder of an API that is built on another, for the calls that it causes there.
  std::uint32_t outer_queue = 0;  // of the command that it is enqueuing
  Choice outer_choice;            // for that command
  bool own_query = false;         // it is asking for itself, so nothing is recorded or hidden
  // What became of the last queue that the thread made.
  Profiling last_queue_profiling = Profiling::kOff;
  // What a repair gives the program for the profiling query in progress.
  std::optional<std::uint64_t> delivered;
  bool caller_noted = false;  // by the stage above, for the enqueue call in progress
  Spin spin;
  std::int32_t event_references = 0;  // taken less released, and not yet in the process's count
  ChunkWriter writer;
  Annotations annotations;

  // The events that calls in progress were given. A nested call stacks its own on top.
  std::vector<EventId> event_ids;
  std::vector<EventPlace> event_places;

  Cluster cluster;
  Sampler sampler;
  CostMeter meter;
  std::uint32_t collections = 0;
  // Spent on what no budget can save, such as opening the trace and finding call sites.
  HostTime unbudgeted_time = 0;
  RecentKernels recent_kernels;
  ShapeSlots shapes;
  SkippedCommands skipped;
  ThreadState* next_idle = nullptr;
};

}  // namespace clwitness::layer
