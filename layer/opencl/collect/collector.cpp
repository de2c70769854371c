#include "layer/opencl/collect/collector.h"

#include <utility>

namespace clwitness::layer {
namespace {

// The layer holds at most this many events beyond kFreeBacklog a queue.
constexpr std::size_t kMaxBacklog = 96 << 10;

// Asking for its status could wait for a callback of the program's, which may need this thread.
bool awaits_callback(const Pending& pending) {
  return pending.is(Pending::kShared) && event_table.get(pending.event).callbacks != 0;
}

}  // namespace

Collector::Collector(ThreadState& thread, Queue& queue, HostTime patience)
    : thread_(thread), queue_(queue) {
  if (thread.collecting || thread.in_early_callback || queue.pending.size() == 0) return;
  if (!queue.pending.collector_lock.try_lock_for(patience)) return;
  granted_ = thread.collecting = true;
  meter_.start(thread, queue);
  next_ = &queue.driver->next;
  counter_count_ = queue.device->counter_count();
  outer_marks_ = std::exchange(thread.marks, queue.driver->mark);
  try {
    queue.pending.take_arrivals();
  } catch (const std::bad_alloc&) {
    thread.recording.file.stop(ENOMEM);
  }
}

Collector::~Collector() {
  if (!granted_) return;
  PendingCommands& pending = queue_.pending;
  if (pending.size() > kFreeBacklog || pending.counted_backlog != 0) bound_backlog();
  pending.tidy();
  meter_.stop(thread_);
  if (queue_.references.load(std::memory_order_relaxed) == 0) pending.release_memory();
  thread_.marks = outer_marks_;
  thread_.collecting = false;
  pending.collector_lock.unlock();
}

void Collector::bound_backlog() {
  const auto recount = [&] {
    const std::size_t share = std::max(queue_.pending.size(), kFreeBacklog) - kFreeBacklog;
    return thread_.recording.backlog +=
           share - std::exchange(queue_.pending.counted_backlog, share);
  };
  if (recount() <= kMaxBacklog || keep_events_) return;
  // The driver may just never give a counter. The oldest is the one most likely to be running.
  const std::span<Pending> all = queue_.pending.between(0, UINT64_MAX);
  const std::uint64_t middle = all.empty() ? 0 : all[all.size() / 2].ordinal();
  if (sweep(middle, UINT64_MAX, 1) || !queue_.in_order()) sweep(0, middle, SIZE_MAX);

  const std::size_t total = recount();
  if (total <= kMaxBacklog) return;
  abandon_oldest(std::min(total - kMaxBacklog, queue_.pending.counted_backlog));
  recount();
}

inline cl_int Collector::status_of(Pending& pending) {
  cl_int status = CL_QUEUED;
  if (next_->clGetEventInfo(event_of(pending), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                            &status, nullptr) != CL_SUCCESS) {
    abandon(pending);
    return CL_QUEUED;
  }
  return status;
}

[[gnu::always_inline]] inline Counters Collector::read_counters(const Pending& pending,
                                                                cl_int status) {
  Counters counters;
  if (status == CL_COMPLETE && pending.is(Pending::kProfiled) && !pending.is(Pending::kRecorded)) {
    counters.asked = counter_count_;
  }
  const auto query = next_->clGetEventProfilingInfo;
  cl_event event = event_of(pending);
  const std::size_t asked = counters.asked;
  bool usual = asked == kCounters;
#pragma GCC unroll 5
  for (std::size_t i = 0; i < kCounters; ++i) {
    if (i == asked) break;
    cl_ulong& value = counters.values[i] = Counters::kUnwritten;
    const cl_int result = counters.results[i] =
        query(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof value, &value, nullptr);
    if (result != CL_SUCCESS || value == Counters::kUnwritten) [[unlikely]]
      usual = false;
  }
  counters.usual = usual;
  return counters;
}

[[gnu::always_inline]] inline void Collector::let_go(Pending& pending) {
  if (keep_events_) return pending.mark(Pending::kRecorded);
  cl_event event = event_of(pending);
  if (pending.is(Pending::kShared))
    event_table.with(event, [](EventEntry& entry) { entry.held = false; });
  queue_.pending.remove(pending);
  next_->clReleaseEvent(event);
}

[[gnu::always_inline]] inline void Collector::record(Pending& pending, HostTime seen, cl_int status,
                                                     const Counters& counters) {
  previous_queued_ = counters.usual ? counters.values[0] : UINT64_MAX;
  if (pending.is(Pending::kRecorded)) return let_go(pending);
  meter_.note(pending.id, counters);
  if (counters.usual) {
    write_usual_completion(thread_.writer, seen, pending.id, counters);
  } else {
    write_completion(thread_.writer, seen, pending.id, status, counters);
  }
  let_go(pending);
}

void Collector::collect(Pending& pending, HostTime seen, cl_int status) {
  record(pending, seen, status, read_counters(pending, status));
}

// A status query costs NVIDIA's driver as much as all five counters. Only a complete command may
// have counters, but some drivers answer regardless; so they stand in for the status only when
// they are in order, and fit between those of an earlier and a later command known to be complete.
inline bool Collector::collect_between(Pending& pending, HostTime seen, const Counters& later) {
  if (!later.usual || previous_queued_ >= later.values[0]) return false;
  const Counters counters = read_counters(pending, CL_COMPLETE);
  const auto& [queued, submit, start, end, complete] = counters.values;
  if (!counters.usual || previous_queued_ >= queued || queued > submit || submit > start ||
      start > end || end > complete || complete > later.values.back()) {
    return false;
  }
  record(pending, seen, CL_COMPLETE, counters);
  return true;
}

void Collector::abandon(Pending& pending) {
  if (!pending.is(Pending::kRecorded))
    write_abandonment(thread_.writer, thread_.stamp(), pending.id);
  let_go(pending);
}

void Collector::collect_finished(std::uint64_t end) {
  const std::span<Pending> all = queue_.pending.between(0, end);
  if (all.empty()) return;
  Pending& newest = all.back();
  if (!queue_.in_order() || newest.event == nullptr || status_of(newest) != CL_COMPLETE) {
    sweep(0, end, SIZE_MAX, true);
    return;
  }
  const HostTime seen = thread_.stamp();
  const Counters last = read_counters(newest, CL_COMPLETE);
  for (Pending& pending : all.first(all.size() - 1)) {
    if (pending.event == nullptr) continue;
    // Ordinals follow the driver's order only among one thread's commands.
    const bool implied = same_writer(pending.id, newest.id) && !pending.is(Pending::kSpansQueues);
    if (implied && collect_between(pending, seen, last)) continue;
    if (const cl_int status = status_of(pending); status <= CL_COMPLETE) {
      collect(pending, implied ? seen : thread_.stamp(), status);
    }
  }
  record(newest, seen, CL_COMPLETE, last);
}

void Collector::collect_waited(std::uint64_t ordinal, std::optional<HostTime> returned) {
  for (Pending& pending : queue_.pending.between(ordinal, ordinal + 1)) {
    if (pending.event == nullptr) continue;
    if (const cl_int status = status_of(pending); status <= CL_COMPLETE) {
      collect(pending, returned ? *returned : thread_.stamp(), status);
    }
  }
}

bool Collector::lacks_counters(const Pending& pending) {
  cl_ulong end = 0;
  return pending.is(Pending::kProfiled) &&
         next_->clGetEventProfilingInfo(event_of(pending), CL_PROFILING_COMMAND_END, sizeof end,
                                        &end, nullptr) == CL_PROFILING_INFO_NOT_AVAILABLE;
}

void Collector::collect_reported(std::uint64_t ordinal, const FinalStatus& report) {
  for (Pending& pending : queue_.pending.between(ordinal, ordinal + 1)) {
    if (pending.event == nullptr) continue;
    // PoCL tells a callback CL_COMPLETE even if the command had failed before it was set. Only a
    // later status query can show that counters are owed, and a watched event will get none.
    if (!report.by_callback || report.status != CL_COMPLETE || !lacks_counters(pending)) {
      collect(pending, report.seen, report.status);
    } else if (pending.is(Pending::kWatched)) {
      abandon(pending);
    }
  }
}

bool Collector::sweep(std::uint64_t first, std::uint64_t end, std::size_t misses, bool waited_for) {
  // One reading of the clock serves a whole batch of status queries.
  struct Over {
    Pending* pending;
    cl_int status;
  };
  std::array<Over, 64> batch;
  std::size_t count = 0;
  bool any = false;
  const auto collect_batch = [&] {
    if (count == 0) return;
    const HostTime seen = thread_.stamp();
    for (const Over& over : std::span(batch.data(), count))
      collect(*over.pending, seen, over.status);
    count = 0;
    any = true;
  };

  for (Pending& pending : queue_.pending.between(first, end)) {
    if (pending.event == nullptr) continue;
    const cl_int status = !waited_for && awaits_callback(pending) ? CL_QUEUED : status_of(pending);
    if (status <= CL_COMPLETE) {
      batch[count++] = {&pending, status};
      if (count == batch.size()) collect_batch();
    } else if (--misses == 0) {
      break;
    }
  }
  collect_batch();
  return any;
}

bool Collector::turns_out_over(Pending& pending) {
  return pending.event != nullptr && !awaits_callback(pending) && !lacks_counters(pending) &&
         status_of(pending) <= CL_COMPLETE;
}

void Collector::probe() {
  constexpr std::size_t kStride = 256;
  const std::span<Pending> all = queue_.pending.between(0, UINT64_MAX);
  if (!queue_.in_order()) {
    for (Pending& pending : all) {
      if (turns_out_over(pending)) collect_waited(pending.ordinal(), std::nullopt);
    }
    return;
  }
  for (std::size_t count = all.size() / kStride * kStride; count != 0; count -= kStride) {
    if (turns_out_over(all[count - 1])) return collect_finished(all[count - 1].ordinal() + 1);
  }
}

std::size_t Collector::collect_failed(bool waited_for) {
  bool behind_failure = false;
  for (Pending& pending : queue_.pending.between(0, UINT64_MAX)) {
    if (pending.event == nullptr || !(behind_failure || pending.is(Pending::kGated))) continue;
    const cl_int status = !waited_for && awaits_callback(pending) ? CL_QUEUED : status_of(pending);
    if (status <= CL_COMPLETE) collect(pending, thread_.stamp(), status);
    behind_failure = status < CL_COMPLETE;
  }
  return queue_.pending.size();
}

bool Collector::has_unrecorded(std::uint64_t end) {
  return std::ranges::any_of(queue_.pending.between(0, end), [](const Pending& pending) {
    return pending.event != nullptr && !pending.is(Pending::kRecorded);
  });
}

void Collector::abandon_oldest(std::size_t count) {
  for (Pending& pending : queue_.pending.between(0, UINT64_MAX)) {
    if (pending.event == nullptr) continue;
    if (count-- == 0) return;
    abandon(pending);
  }
}

std::vector<Pending> Collector::take_unwatched() {
  std::vector<Pending> unwatched;
  const std::span<Pending> all = queue_.pending.between(0, UINT64_MAX);
  for (auto pending = all.rbegin(); pending != all.rend(); ++pending) {
    if (pending->event == nullptr) continue;
    if (pending->is(Pending::kWatched)) break;
    unwatched.push_back(*pending);
    pending->mark(Pending::kWatched);
    next_->clRetainEvent(event_of(*pending));
    if (queue_.in_order()) break;
  }
  return unwatched;
}

}  // namespace clwitness::layer
