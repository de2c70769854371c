#pragma once

#include "layer/core/collector.h"
#include "layer/opencl/state/objects.h"
#include "layer/opencl/state/queues.h"

namespace clwitness::layer {

// A command's final status, as a poll or a callback gave it.
struct FinalStatus {
  HostTime seen;
  cl_int status;
  bool by_callback;
};

inline cl_event event_of(const Pending& pending) { return static_cast<cl_event>(pending.event); }

// A thread that is collecting already, or is in an early callback, is granted no queue.
//
// A Completion's time is an upper bound that verdicts rest on. So it is either a moment at which
// the driver said that the command was over, in a callback or by returning from a wait for its
// event, or later than our own status query, of it or of a command that completed after it.
class Collector : public QueueCollector<Collector> {
 public:
  Collector(ThreadState& thread, QueueState& queue, HostTime patience = kCollectorPatience);
  ~Collector();

  // The commands that a clFinish covered. Its return proves nothing: rusticl's can come early. So
  // the time is read once the newest command of an in-order queue has been seen complete.
  void collect_finished(std::uint64_t end);
  // A command that the program waited for; `returned` is absent when the wait failed.
  void collect_waited(std::uint64_t ordinal, std::optional<HostTime> returned);
  // A command whose final status the driver gave. The status is not asked for again,
  // because a driver may hold the event's lock during a callback.
  void collect_reported(std::uint64_t ordinal, const FinalStatus& report);

  // Whatever turns out to be over, of commands that nobody has waited for. It asks for a counter
  // before it asks for a status, since that makes no driver flush. On an in-order queue it asks
  // about few commands, so that it is unlikely to meet the one that is running.
  void probe();
  // Those that have failed with an event that they waited for. Returns how many are left.
  std::size_t collect_failed(bool waited_for);

  bool has_unrecorded(std::uint64_t end);
  // The pending events from which a callback would mean that all are over, each retained once
  // more. None is returned twice.
  std::vector<Pending> take_unwatched();
  // From now on records commands but keeps their events: the last release could destroy a context
  // in a driver whose statics are gone.
  void keep_events() { keep_events_ = true; }

 private:
  friend QueueCollector;

  // Abandons an event whose status the driver will not give. A command that the program has not
  // `waited_for` is left to its callback, if it has one, and seems unfinished.
  cl_int status_of(Pending& pending, bool waited_for = true);
  bool lacks_counters(const Pending& pending);
  bool turns_out_over(Pending& pending);
  Counters read_counters(const Pending& pending, std::size_t count);
  std::size_t counters_owed(const Pending& pending, cl_int status) const;
  void record(Pending& pending, HostTime seen, cl_int status, const Counters& counters);
  bool collect_between(Pending& pending, HostTime seen, const Counters& later);
  void collect(Pending& pending, HostTime seen, cl_int status);
  void let_go(Pending& pending);
  void bound_backlog();

  const cl_icd_dispatch* next_ = nullptr;
  std::size_t counter_count_ = 0;
  std::uint64_t previous_queued_ = UINT64_MAX;  // of the last command recorded, if it had five
  std::uint32_t outer_marks_ = 0;
  bool keep_events_ = false;
};

}  // namespace clwitness::layer
