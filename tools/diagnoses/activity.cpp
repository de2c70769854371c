#include "tools/diagnoses/activity.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace clwitness {
namespace {

constexpr std::int32_t kStatusQueued = 3;  // CL_QUEUED

// State for each thread or queue. Most lookups repeat the one before.
template <typename Value>
class ByNumber {
 public:
  Value& operator[](std::uint32_t number) {
    if (last_ == nullptr || last_number_ != number) last_ = &values_[last_number_ = number];
    return *last_;
  }

 private:
  std::unordered_map<std::uint32_t, Value> values_;
  std::uint32_t last_number_ = 0;
  Value* last_ = nullptr;
};

}  // namespace

Activity::Activity(const Timings& timings,
                   const std::function<void(CommandId, const Timing&)>& on_work)
    : timings_(timings), devices_(timings.table().info.devices.size()) {
  place_commands(on_work);
  follow_host();
  take_polls();
  find_drained();
  for (DeviceState& device : devices_) {
    if (device.order.empty()) continue;
    order_commands(device);
    find_unrecorded(device);
    find_compile_threshold(device);
    run_.include(device.span);
  }

  // While any device works, the host is not yet returning from its wait.
  const auto used = [](const DeviceState& device) { return !device.order.empty(); };
  if (std::ranges::count_if(devices_, used) < 2) return;
  IntervalSet working;
  for (const DeviceState& device : devices_) {
    IntervalSet own;
    for (const CommandId id : device.order) own.add(execution(id));
    working = working | own;
  }
  for (const auto& [thread, waits] : waits_) returning_[thread] = waits - working;
}

double Activity::waiting(std::uint32_t thread, Interval time) const {
  const auto found = waits_.find(thread);
  if (found == waits_.end() || !time.known() || time.length() <= 0) return 0;
  return static_cast<double>(found->second.length_within(time));
}

HostTime Activity::entered(CommandId id) const {
  const HostTime time = table().commands.entered[id];
  return is_known(time) ? time : queued_[id];
}

void Activity::place_commands(const std::function<void(CommandId, const Timing&)>& on_work) {
  struct QueueState {
    HostTime over = kNoTime;  // all its commands so far
    HostTime gate = kNoTime;  // what holds back all later ones
    CommandId first_unplaced = kNoCommand;
  };
  const CommandColumns& commands = table().commands;
  const HostTime trace_end = table().info.end;
  ByNumber<QueueState> queues;
  for (CommandId id = 0; id < commands.size; ++id) {
    const Timing timing = timings_.of(id);
    const Shape& shape = *timing.shape;
    if (timing.progress == Timing::Progress::kFailed || shape.inner) continue;
    QueueState& queue = queues[shape.queue.id];
    HostTime released = queue.gate;
    if (commands.has_wait_list[id]) {
      for (const auto [event, user_event] : table().wait_list(id)) {
        const HostTime over = user_event ? commands.released[id] : end_[event];
        released = std::max(released, user_event && !is_known(over) ? trace_end : over);
      }
    }
    if (!timing.works()) {
      const bool after_all = shape.queue.in_order || !commands.has_wait_list[id];
      end_.set(id, std::max(released, after_all ? queue.over : kNoTime));
      if (shape.queue.in_order) queue.gate = released;
      if (shape.type == kBarrier && !shape.queue.in_order) queue.gate = end_[id];
      continue;
    }

    DeviceState& device = devices_[shape.queue.device];
    const Placement placement = timing.has_duration() ? timings_.place(id) : Placement{};
    Interval ran = placement.execution();
    if (!is_known(commands.entered[id])) queued_.set(id, placement.at[kQueued]);
    if (ran.known()) {
      submitted_.set(id, placement.at[kSubmit]);
      // Those before it on an in-order queue were over when it started.
      for (CommandId earlier = std::exchange(queue.first_unplaced, kNoCommand); earlier < id;
           earlier = commands.next_on_queue[earlier]) {
        if (!unplaced_[earlier]) continue;
        end_.set(earlier, std::max(begin_[earlier], std::min(end_[earlier], ran.begin)));
      }
    } else {
      unplaced_.set(id, true);
      ran = {timing.window.begin, is_known(timing.window.end) ? timing.window.end : trace_end};
      if (shape.queue.in_order) queue.first_unplaced = std::min(queue.first_unplaced, id);
    }
    if (on_work) on_work(id, timing);
    if (!ran.known()) {
      device.unrecorded = IntervalSet({kNoTime + 1, INT64_MAX});
      continue;
    }
    ran.end = std::max(ran.begin, ran.end);
    begin_.set(id, ran.begin);
    end_.set(id, ran.end);
    if (released > entered(id)) released_.set(id, released);
    queue.over = std::max(queue.over, ran.end);
    device.order.push_back(id);
  }
}

// Commands and calls in the order of their returns, and each wait after the call that it is.
template <typename OnCommand, typename OnCall, typename OnWait>
void Activity::walk_host(OnCommand on_command, OnCall on_call, OnWait on_wait) const {
  struct ThreadState {
    CommandId latest = kNoCommand;
    HostTime polled_in_vain = kNoTime;
  };
  const CommandColumns& commands = table().commands;
  const CallColumns& calls = table().calls;
  const bool imported = table().info.process.source == Process::Source::kTable;
  ByNumber<ThreadState> threads;
  std::uint64_t call = 0;
  const auto take_calls = [&](HostTime until, CommandId next) {
    for (; call < calls.size && calls.returned[call] < until; ++call) {
      const Call::Kind kind = calls.kind[call];
      on_call(call, kind, next);
      const WaitKind wait = kind == Call::Kind::kFinish ? WaitKind::kFinish
                            : kind == Call::Kind::kWait ? WaitKind::kEvents
                            : kind == Call::Kind::kPoll ? WaitKind::kPoll
                                                        : WaitKind::kNone;
      if (wait == WaitKind::kNone) continue;
      ThreadState& thread = threads[calls.thread[call]];
      Interval time = {calls.entered[call], calls.returned[call]};
      // The sleep between two polls is part of the wait.
      const HostTime polled = std::exchange(thread.polled_in_vain, kNoTime);
      if (wait == WaitKind::kPoll && is_known(polled)) time.begin = polled;
      if (wait == WaitKind::kPoll && calls.status[call] > 0) thread.polled_in_vain = time.end;
      on_wait(HostWait{time, wait, calls.thread[call], calls.region[call], thread.latest});
    }
  };
  for (CommandId id = 0; id < commands.size; ++id) {
    const Interval time = {commands.entered[id], commands.returned[id]};
    take_calls(time.end, id);
    const Shape& shape = table().shape_of(id);
    on_command(id, shape, time);
    if (!shape.does_work() || commands.result[id] != 0) continue;
    const std::uint32_t thread = commands.thread[id];
    threads[thread] = {.latest = id};
    if (shape.blocking)
      on_wait(HostWait{time, WaitKind::kTransfer, thread, commands.region[id], id});
    // A table shows no waits, only that the host saw a command complete before it went on.
    if (const Interval seen = {time.end, commands.seen_done[id]};
        imported && seen.known() && commands.entered[id + 1] >= seen.end) {
      on_wait(HostWait{seen, WaitKind::kEvents, thread, 0, id});
    }
  }
  take_calls(INT64_MAX, commands.size);
}

void Activity::follow_host() {
  struct Unflushed {
    CommandId first = kNoCommand;
  };
  struct Waited {
    WaitKind kind = WaitKind::kNone;
    IntervalSet* all = nullptr;
  };
  const CommandColumns& commands = table().commands;
  const CallColumns& calls = table().calls;
  ByNumber<Unflushed> queues;
  ByNumber<Waited> threads;
  const auto flush = [&](std::uint32_t queue, HostTime time, CommandId end) {
    for (CommandId id = std::exchange(queues[queue].first, kNoCommand); id < end;
         id = commands.next_on_queue[id]) {
      flushed_.set(id, time);
    }
  };
  walk_host(
      [&](CommandId id, const Shape& shape, Interval time) {
        run_.include(time);
        if (shape.kind == nullptr || commands.result[id] != 0) return;
        CommandId& first = queues[shape.queue.id].first;
        first = std::min(first, id);
        if (shape.blocking) flush(shape.queue.id, time.begin, id + 1);
        if (shape.does_work()) {
          wait_before_.set(id, std::exchange(threads[commands.thread[id]].kind, WaitKind::kNone));
        }
      },
      [&](std::uint64_t call, Call::Kind kind, CommandId next) {
        const Interval time = {calls.entered[call], calls.returned[call]};
        run_.include(time);
        if (table().is_build(call)) builds_.add(time);
        if (kind == Call::Kind::kFlush || kind == Call::Kind::kFinish) {
          flush(calls.queue[call], time.begin, next);
        }
        if (kind != Call::Kind::kWait) return;
        for (const auto [event, user_event] : table().call(call).events) {
          if (!user_event) flush(table().shape_of(event).queue.id, time.begin, next);
        }
      },
      [&](const HostWait& wait) {
        Waited& thread = threads[wait.thread];
        if (thread.all == nullptr) thread.all = &waits_[wait.thread];
        thread.all->add(wait.time);
        thread.kind = wait.kind;
      });
}

// A command that still reads as queued, and that nobody has flushed, has not begun.
void Activity::take_polls() {
  const CallColumns& calls = table().calls;
  for (std::uint64_t call = 0; call < calls.size; ++call) {
    if (calls.kind[call] != Call::Kind::kPoll || calls.status[call] != kStatusQueued) continue;
    for (const auto [id, user_event] : table().call(call).events) {
      if (user_event || !unplaced_[id] || !execution(id).known()) continue;
      const HostTime seen = std::clamp(calls.returned[call], begin_[id], end_[id]);
      if (is_known(flushed_[id]) && flushed_[id] < seen) continue;
      begin_.set(id, seen);
      submitted_.set(id, seen);
    }
  }
}

void Activity::order_commands(DeviceState& device) {
  const auto begin_of = [&](CommandId id) { return begin_[id]; };
  if (!std::ranges::is_sorted(device.order, {}, begin_of)) {
    std::ranges::stable_sort(device.order, {}, begin_of);
  }
  HostTime reach = kNoTime;
  for (std::size_t place = 0; place < device.order.size(); ++place) {
    const CommandId id = device.order[place];
    if (!unplaced_[id]) reach = std::max(reach, end_[id]);
    device.reach.set(place, reach);
    device.span.include({entered(id), begin_[id]});
    device.span.end = std::max(device.span.end, end_[id]);
  }
}

// A budget leaves out commands, but never the times at which a thread's queue ran empty.
void Activity::find_drained() {
  if (table().gaps.empty()) return;
  struct ThreadState {
    std::uint32_t queue = 0;
    bool several_queues = false;
    HostTime busy_since = kNoTime;
  };
  std::map<std::uint32_t, ThreadState> threads;
  const auto note_queue = [&](std::uint32_t number, const Shape* shape) {
    ThreadState& thread = threads[number];
    const std::uint32_t queue = shape != nullptr ? shape->queue.id : 0;
    thread.several_queues |= queue == 0 || (thread.queue != 0 && thread.queue != queue);
    thread.queue = queue;
  };
  for (const Skipped& skipped : table().skipped) note_queue(skipped.thread, skipped.shape);
  for (CommandId id = 0; id < table().commands.size; ++id) {
    note_queue(table().commands.thread[id], &table().shape_of(id));
  }
  IntervalSet busy;
  Interval all;
  for (const Cluster& cluster : table().clusters) {
    ThreadState& thread = threads[cluster.thread];
    if (!is_known(thread.busy_since)) thread.busy_since = cluster.began;
    all.include({cluster.began, cluster.ended});
    if (thread.several_queues || cluster.drained_queue != thread.queue) continue;
    busy.add({std::exchange(thread.busy_since, kNoTime), cluster.ended});
  }
  for (const auto& [number, thread] : threads) busy.add({thread.busy_since, all.end});
  drained_ = IntervalSet(all) - busy;
}

// Work that was enqueued in a gap may still run after it, until the queues are drained or a
// recorded command begins.
void Activity::find_unrecorded(DeviceState& device) const {
  const std::vector<Gap>& gaps = table().gaps;
  if (table().info.integrity.damaged_parts > 0) device.unrecorded.add(device.span);
  if (gaps.empty()) return;
  const std::span drained = drained_.parts();
  std::size_t covered = 0;
  for (const CommandId id : device.order) {
    const std::size_t before = table().commands.gaps_before[id];
    if (before <= covered) continue;
    const auto pause = std::ranges::lower_bound(drained, entered(id), {}, &Interval::end);
    const bool after_pause = pause != drained.end() && pause->begin <= entered(id);
    device.unrecorded.add({gaps[covered].time, after_pause ? pause->begin : begin_[id]});
    covered = gaps[before - 1].ended ? before : before - 1;
  }
  if (covered == gaps.size()) return;
  device.span.include({gaps.back().time, gaps.back().time});
  if (!table().skipped.empty()) device.span.include({kNoTime, table().skipped.back().counted_at});
  device.unrecorded.add({gaps[covered].time, device.span.end});
}

// Far longer than a launch, and than this device takes to start a kernel that it has run before.
void Activity::find_compile_threshold(DeviceState& device) const {
  constexpr std::size_t kEnough = 101;
  std::vector<std::int64_t> delays = {0};
  for (std::size_t place = 1; place < device.order.size() && delays.size() < kEnough; ++place) {
    const CommandId id = device.order[place];
    const HostTime free = std::max({device.reach[place - 1], submitted_[id], released_[id]});
    if (unplaced_[id] || table().commands.first_launch[id] || !is_known(free)) continue;
    delays.push_back(begin_[id] - free);
  }
  std::ranges::sort(delays);
  device.compile_above =
      10 * std::max(kLaunchScale, std::min(delays[delays.size() / 2], INT64_MAX / 10));
}

void Activity::for_each_wait(const std::function<void(const HostWait&)>& visit) const {
  walk_host([](auto&&...) {}, [](auto&&...) {}, visit);
}

void Activity::for_each_paid(Interval time,
                             const std::function<void(CommandId, std::int64_t)>& visit) const {
  for (const DeviceState& device : devices_) {
    const std::span order = device.order;
    const auto first = std::partition_point(order.begin(), order.end(), [&](const CommandId& id) {
      return device.reach[&id - order.data()] <= time.begin;
    });
    // Behind one long command there may be any number that are long over.
    constexpr std::ptrdiff_t kSideBySide = 64;
    const auto recent = std::ranges::lower_bound(first, order.end(), time.begin, {},
                                                 [&](CommandId id) { return begin_[id]; });
    HostTime taken = time.begin;
    for (auto id = first; id != order.end() && begin_[*id] < time.end;
         id += std::max<std::ptrdiff_t>(recent - id - kSideBySide, 1)) {
      if (unplaced_[*id] || end_[*id] <= taken) continue;
      // The clocks are not aligned exactly, so the host's word counts too.
      const HostTime done = table().commands.implied_done[*id];
      if (end_[*id] > time.end && (!is_known(done) || done > time.end)) continue;
      const HostTime from = std::max(taken, begin_[*id]);
      taken = std::min(end_[*id], time.end);
      if (taken > from) visit(*id, taken - from);
    }
  }
}

}  // namespace clwitness
