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

Collector::Collector(ThreadState& thread, QueueState& queue, HostTime patience)
    : QueueCollector(thread, queue, patience, !thread.collecting && !thread.in_early_callback) {
  if (!granted_) return;
  const auto& own = static_cast<Queue&>(queue);
  next_ = &own.driver->next;
  counter_count_ = own.device->counter_count();
  outer_marks_ = std::exchange(thread.marks, own.driver->mark);
  thread.collecting = true;
}

Collector::~Collector() {
  if (!granted_) return;
  if (queue_.pending.size() > kFreeBacklog || queue_.pending.counted_backlog != 0) bound_backlog();
  thread_.marks = outer_marks_;
  thread_.collecting = false;
}

void Collector::bound_backlog() {
  const auto recount = [&] {
    const std::size_t share = std::max(queue_.pending.size(), kFreeBacklog) - kFreeBacklog;
    return thread_.recording.backlog +=
           share - std::exchange(queue_.pending.counted_backlog, share);
  };
  if (recount() <= kMaxBacklog || keep_events_) return;
  // The driver may just never give a counter. The oldest is the one most likely to be running.
  const std::span<Pending> all = commands();
  const std::uint64_t middle = all.empty() ? 0 : all[all.size() / 2].ordinal();
  if (sweep(middle, kAll, 1) || !queue_.in_order()) sweep(0, middle, kNoMissLimit);

  const std::size_t total = recount();
  if (total <= kMaxBacklog) return;
  abandon_all_but(queue_.pending.size() -
                  std::min(total - kMaxBacklog, queue_.pending.counted_backlog));
  recount();
}

inline cl_int Collector::status_of(Pending& pending, bool waited_for) {
  cl_int status = CL_QUEUED;
  if (!waited_for && awaits_callback(pending)) return status;
  if (next_->clGetEventInfo(event_of(pending), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                            &status, nullptr) != CL_SUCCESS) {
    abandon(pending);
    return CL_QUEUED;
  }
  return status;
}

inline std::size_t Collector::counters_owed(const Pending& pending, cl_int status) const {
  const bool owed =
      status == CL_COMPLETE && pending.is(Pending::kProfiled) && !pending.is(Pending::kRecorded);
  return owed ? counter_count_ : 0;
}

[[gnu::always_inline]] inline Counters Collector::read_counters(const Pending& pending,
                                                                std::size_t count) {
  Counters counters;
  counters.asked = count;
  counters.usual = count == kCounters;
  const auto query = next_->clGetEventProfilingInfo;
  cl_event event = event_of(pending);
#pragma GCC unroll 5
  for (std::size_t i = 0; i < kCounters; ++i) {
    if (i == count) break;
    cl_ulong& value = counters.values[i] = Counters::kUnwritten;
    const cl_int result = counters.results[i] =
        query(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof value, &value, nullptr);
    if (result != CL_SUCCESS || value == Counters::kUnwritten) [[unlikely]]
      counters.usual = false;
  }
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
  record(pending, seen, status, read_counters(pending, counters_owed(pending, status)));
}

// A status query costs NVIDIA's driver as much as all five counters. Only a complete command may
// have counters, but some drivers answer regardless; so they stand in for the status only when
// they are in order, and fit between those of an earlier and a later command known to be complete.
[[gnu::always_inline]] inline bool Collector::collect_between(Pending& pending, HostTime seen,
                                                              const Counters& later) {
  if (!later.usual || previous_queued_ >= later.values[0] ||
      counters_owed(pending, CL_COMPLETE) == 0)
    return false;
  const Counters counters = read_counters(pending, kCounters);
  const auto& [queued, submit, start, end, complete] = counters.values;
  if (!counters.usual || previous_queued_ >= queued || queued > submit || submit > start ||
      start > end || end > complete || complete > later.values.back()) {
    return false;
  }
  record(pending, seen, CL_COMPLETE, counters);
  return true;
}

void Collector::collect_finished(std::uint64_t end) {
  const std::span<Pending> all = commands(0, end);
  if (all.empty()) return;
  Pending& newest = all.back();
  if (!queue_.in_order() || newest.event == nullptr || status_of(newest) != CL_COMPLETE) {
    sweep(0, end, kNoMissLimit, true);
    return;
  }
  const HostTime seen = thread_.stamp();
  const Counters last = read_counters(newest, counters_owed(newest, CL_COMPLETE));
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
  Pending* pending = command(ordinal);
  const cl_int status = pending != nullptr ? status_of(*pending) : CL_QUEUED;
  if (status <= CL_COMPLETE) collect(*pending, returned ? *returned : thread_.stamp(), status);
}

bool Collector::lacks_counters(const Pending& pending) {
  cl_ulong end = 0;
  return pending.is(Pending::kProfiled) &&
         next_->clGetEventProfilingInfo(event_of(pending), CL_PROFILING_COMMAND_END, sizeof end,
                                        &end, nullptr) == CL_PROFILING_INFO_NOT_AVAILABLE;
}

void Collector::collect_reported(std::uint64_t ordinal, const FinalStatus& report) {
  Pending* pending = command(ordinal);
  if (pending == nullptr) return;
  // PoCL tells a callback CL_COMPLETE even if the command had failed before it was set. Only a
  // later status query can show that counters are owed, and a watched event will get none.
  if (!report.by_callback || report.status != CL_COMPLETE || !lacks_counters(*pending)) {
    collect(*pending, report.seen, report.status);
  } else if (pending->is(Pending::kWatched)) {
    abandon(*pending);
  }
}

bool Collector::turns_out_over(Pending& pending) {
  return pending.event != nullptr && !awaits_callback(pending) && !lacks_counters(pending) &&
         status_of(pending) <= CL_COMPLETE;
}

void Collector::probe() {
  constexpr std::size_t kStride = 256;
  const std::span<Pending> all = commands();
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
  for (Pending& pending : commands()) {
    if (pending.event == nullptr || !(behind_failure || pending.is(Pending::kGated))) continue;
    const cl_int status = status_of(pending, waited_for);
    if (status <= CL_COMPLETE) collect(pending, thread_.stamp(), status);
    behind_failure = status < CL_COMPLETE;
  }
  return granted_ ? queue_.pending.size() : 0;
}

bool Collector::has_unrecorded(std::uint64_t end) {
  return std::ranges::any_of(commands(0, end), [](const Pending& pending) {
    return pending.event != nullptr && !pending.is(Pending::kRecorded);
  });
}

std::vector<Pending> Collector::take_unwatched() {
  std::vector<Pending> unwatched;
  const std::span<Pending> all = commands();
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
