#include "tools/diagnoses/activity.h"

#include <algorithm>
#include <boost/iterator/counting_iterator.hpp>
#include <unordered_map>
#include <utility>

#include "tools/base/distribution.h"

namespace clwitness {
namespace {

constexpr std::int32_t kStatusQueued = 3;  // CL_QUEUED

using Counting = boost::counting_iterator<std::uint64_t>;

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

// Picks the waits out of the host's calls, which it must be shown in order.
class WaitFinder {
 public:
  explicit WaitFinder(const Activity& activity) : activity_(activity) {}

  // Its kind is kNone if the call is no wait.
  HostWait wait_in(const HostCall& call) {
    HostWait wait = {call.time, WaitKind::kNone, call.thread, call.region, call.command};
    if (call.shape == nullptr) return of_other_call(wait, call.row);
    if (call.mode == CallMode::kOther || !call.shape->does_work()) return wait;
    threads_[call.thread] = {.latest = call.command};
    if (call.shape->blocking) wait.kind = WaitKind::kTransfer;
    if (call.shape->blocking || !activity_.imported()) return wait;
    // A table shows no waits, only that the host saw a command complete before it went on.
    const CommandColumns& commands = activity_.table().commands;
    wait.time = {call.time.end, commands.seen_done[call.command]};
    if (wait.time.known() && commands.entered[call.command + 1] >= wait.time.end)
      wait.kind = WaitKind::kEvents;
    return wait;
  }

 private:
  struct ThreadState {
    CommandId latest = kNoCommand;
    HostTime polled_in_vain = kNoTime;
  };

  HostWait of_other_call(HostWait wait, std::uint64_t row) {
    const CallColumns& calls = activity_.table().calls;
    const Call::Kind kind = calls.kind[row];
    wait.kind = kind == Call::Kind::kFinish ? WaitKind::kFinish
                : kind == Call::Kind::kWait ? WaitKind::kEvents
                : kind == Call::Kind::kPoll ? WaitKind::kPoll
                                            : WaitKind::kNone;
    if (wait.kind == WaitKind::kNone) return wait;
    ThreadState& thread = threads_[wait.thread];
    wait.latest = thread.latest;
    // The sleep between two polls is part of the wait.
    const HostTime polled = std::exchange(thread.polled_in_vain, kNoTime);
    if (wait.kind != WaitKind::kPoll) return wait;
    if (is_known(polled)) wait.time.begin = polled;
    if (calls.status[row] > 0) thread.polled_in_vain = wait.time.end;
    return wait;
  }

  const Activity& activity_;
  ByNumber<ThreadState> threads_;
};

}  // namespace

Activity::Activity(const Timings& timings)
    : timings_(timings), table_(timings.table()), devices_(info().devices.size()) {
  place_commands();
  follow_host();
  take_polls();
  find_drained();
  for (DeviceState& device : devices_) {
    if (device.order.size() == 0) continue;
    order_commands(device);
    find_unrecorded(device);
    find_compile_threshold(device);
    whole_run_.include(device.span);
  }
  for (const OpenCall& call : info().open_calls) whole_run_.include({call.entered, info().end});
  // Several threads read these, so they are sorted now.
  unplaced_.parts();
  unrecorded().parts();

  // While any device works, the host is not yet returning from its wait.
  const auto used = [](const DeviceState& device) { return device.order.size() > 0; };
  if (std::ranges::count_if(devices_, used) < 2) return;
  IntervalSet working;
  for (const DeviceState& device : devices_) {
    IntervalSet own;
    for (std::uint64_t at = 0; at < device.order.size(); ++at) own.add(execution(device.order[at]));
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

void Activity::place_commands() {
  struct QueueState {
    HostTime over = kNoTime;  // all its commands so far
    HostTime gate = kNoTime;  // what holds back all later ones
    CommandId first_unplaced = kNoCommand;
  };
  const CommandColumns& commands = table().commands;
  const HostTime trace_end = info().end;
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
        if (!is_unplaced_[earlier]) continue;
        end_.set(earlier, std::max(begin_[earlier], std::min(end_[earlier], ran.begin)));
      }
    } else {
      is_unplaced_.set(id, true);
      ran = {timing.window.begin, is_known(timing.window.end) ? timing.window.end : trace_end};
      if (shape.queue.in_order) queue.first_unplaced = std::min(queue.first_unplaced, id);
    }
    weights_.set(id, timing.estimate ? 0 : nearest_integer(timing.weight * kWeightUnit));
    if (shape.event == Shape::Event::kAdded)
      added_by_timing_ += static_cast<double>(timing.timing_cost);
    if (!ran.known()) {
      device.unrecorded = IntervalSet({kNoTime + 1, INT64_MAX});
      continue;
    }
    ran.end = std::max(ran.begin, ran.end);
    begin_.set(id, ran.begin);
    end_.set(id, ran.end);
    if (released > entered(id)) released_.set(id, released);
    queue.over = std::max(queue.over, ran.end);
    device.order.add(id);
  }
}

HostCall Activity::other_call(std::uint64_t row) const {
  const CallColumns& calls = table().calls;
  const Call::Kind kind = calls.kind[row];
  const CallMode mode = kind == Call::Kind::kFinish || kind == Call::Kind::kWait ? CallMode::kWait
                        : kind == Call::Kind::kPoll && calls.repeats[row] > 0    ? CallMode::kPolls
                        : table().is_build(row)                                  ? CallMode::kBuild
                                                                                 : CallMode::kOther;
  return {{calls.entered[row], calls.returned[row]},
          mode,
          table().function_of(row),
          calls.thread[row],
          calls.region[row],
          kNoCommand,
          nullptr,
          row};
}

void Activity::follow_host() {
  struct Unflushed {
    CommandId first = kNoCommand;
  };
  ByNumber<Unflushed> queues;
  ByNumber<WaitKind> last_waits;
  WaitFinder finder(*this);
  CommandId enqueued = 0;
  const auto flush = [&](std::uint32_t queue, HostTime time) {
    for (CommandId id = std::exchange(queues[queue].first, kNoCommand); id < enqueued;
         id = table().commands.next_on_queue[id]) {
      flushed_.set(id, time);
    }
  };
  walk_calls([&](const HostCall& call) {
    whole_run_.include(call.time);
    if (call.shape == nullptr) {
      const Call::Kind kind = table().calls.kind[call.row];
      if (call.mode == CallMode::kBuild) builds_.add(call.time);
      if (kind == Call::Kind::kFlush || kind == Call::Kind::kFinish) {
        flush(table().calls.queue[call.row], call.time.begin);
      } else if (kind == Call::Kind::kWait) {
        for (const auto [event, user_event] : table().call(call.row).events) {
          if (!user_event) flush(table().shape_of(event).queue.id, call.time.begin);
        }
      }
    } else if (call.mode != CallMode::kOther) {
      enqueued = call.command + 1;
      CommandId& first = queues[call.shape->queue.id].first;
      first = std::min(first, call.command);
      if (call.shape->blocking) flush(call.shape->queue.id, call.time.begin);
      if (call.shape->does_work()) {
        wait_before_.set(call.command, std::exchange(last_waits[call.thread], WaitKind::kNone));
      }
    }
    if (const HostWait wait = finder.wait_in(call); wait.kind != WaitKind::kNone) {
      waits_[wait.thread].add(wait.time);
      last_waits[wait.thread] = wait.kind;
    }
  });
}

// A command that still reads as queued, and that nobody has flushed, has not begun.
void Activity::take_polls() {
  const CallColumns& calls = table().calls;
  for (std::uint64_t call = 0; call < calls.size; ++call) {
    if (calls.kind[call] != Call::Kind::kPoll || calls.status[call] != kStatusQueued) continue;
    for (const auto [id, user_event] : table().call(call).events) {
      if (user_event || !is_unplaced_[id] || !execution(id).known()) continue;
      const HostTime seen = std::clamp(calls.returned[call], begin_[id], end_[id]);
      if (is_known(flushed_[id]) && flushed_[id] < seen) continue;
      begin_.set(id, seen);
      submitted_.set(id, seen);
    }
  }
}

void Activity::order_commands(DeviceState& device) {
  const Counting last(device.order.size());
  const auto earlier = [&](auto a, auto b) {
    return begin_[device.order[a]] < begin_[device.order[b]];
  };
  if (!std::is_sorted(Counting(0), last, earlier)) {
    std::vector<std::uint64_t> places(Counting(0), last);
    std::ranges::stable_sort(places, earlier);
    const CommandList unsorted = std::exchange(device.order, {});
    for (const std::uint64_t place : places) device.order.add(unsorted[place]);
  }
  HostTime latest = kAllTime.begin;
  for (std::uint64_t place = 0; place < device.order.size(); ++place) {
    const CommandId id = device.order[place];
    unplaced_.add({table().commands.entered[id], table().commands.released[id]});
    if (is_unplaced_[id]) unplaced_.add(execution(id));
    if (!is_unplaced_[id]) latest = std::max(latest, end_[id]);
    device.outlasted.set(place, latest - end_[id]);
    device.span.include({entered(id), begin_[id]});
    device.span.end = std::max(device.span.end, end_[id]);
    // A table has no calls to show when the host saw the end.
    if (imported()) whole_run_.include({.end = table().commands.implied_done[id]});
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
  if (info().integrity.damaged_parts > 0) device.unrecorded.add(device.span);
  if (gaps.empty()) return;
  const std::span drained = drained_.parts();
  std::size_t covered = 0;
  for (std::uint64_t place = 0; place < device.order.size(); ++place) {
    const CommandId id = device.order[place];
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
    const HostTime free = std::max({reach(device, place - 1), submitted_[id], released_[id]});
    if (is_unplaced_[id] || table().commands.first_launch[id] || free == kAllTime.begin) continue;
    delays.push_back(begin_[id] - free);
  }
  std::ranges::sort(delays);
  device.compile_above =
      10 * std::max(kLaunchScale, std::min(delays[delays.size() / 2], INT64_MAX / 10));
}

void Activity::for_each_wait(const std::function<void(const HostWait&)>& visit) const {
  WaitFinder finder(*this);
  walk_calls([&](const HostCall& call) {
    if (const HostWait wait = finder.wait_in(call); wait.kind != WaitKind::kNone) visit(wait);
  });
}

void Activity::for_each_paid(Interval time,
                             const std::function<void(CommandId, std::int64_t)>& visit) const {
  for (const DeviceState& device : devices_) {
    const CommandList& order = device.order;
    const auto first_not = [&](std::uint64_t from, auto holds) {
      return *std::partition_point(Counting(from), Counting(order.size()), holds);
    };
    const std::uint64_t first =
        first_not(0, [&](auto at) { return reach(device, at) <= time.begin; });
    // Behind one long command there may be any number that are long over.
    constexpr std::uint64_t kSideBySide = 64;
    const auto began_before = [&](std::uint64_t at) {
      return at < order.size() && begin_[order[at]] < time.begin;
    };
    const std::uint64_t recent =
        began_before(first + kSideBySide) ? first_not(first, began_before) - kSideBySide : first;
    HostTime taken = time.begin;
    for (std::uint64_t at = first; at < order.size(); at = std::max(at + 1, recent)) {
      const CommandId id = order[at];
      if (begin_[id] >= time.end) break;
      if (is_unplaced_[id] || end_[id] <= taken) continue;
      // The clocks are not aligned exactly, so the host's word counts too.
      const HostTime done = table().commands.implied_done[id];
      if (end_[id] > time.end && (!is_known(done) || done > time.end)) continue;
      const HostTime from = std::max(taken, begin_[id]);
      taken = std::min(end_[id], time.end);
      if (taken > from) visit(id, taken - from);
    }
  }
}

std::int64_t Activity::working(Interval time) const {
  std::int64_t sum = 0;
  for_each_paid(time, [&](CommandId /*id*/, std::int64_t part) {
    sum = std::min(sum + part, time.length());
  });
  return sum;
}

}  // namespace clwitness
