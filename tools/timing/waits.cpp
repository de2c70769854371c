// The part of Timings that holds a calibration against the program's own waits.

#include "tools/timing/timings.h"

namespace clwitness {
namespace {

// Unexplained time is clearly more than known work left when it is this many times as much.
constexpr double kClearly = 1.5;
// The program's kernels differ in size and arguments, which widens the gap between two.
constexpr double kGapsAllowed = 3;

// From when the host was waiting for what it saw complete at `done`. That is `done` itself if the
// recorder only noticed it in passing.
HostTime wait_began(const Table& table, HostTime done) {
  const CallColumns& calls = table.calls;
  const CommandColumns& commands = table.commands;
  const std::uint64_t call = first_row_from(calls.returned, calls.size, done);
  const CommandId command = first_row_from(commands.returned, commands.size, done);
  const bool in_call = call < calls.size && calls.entered[call] <= done;
  if (command < commands.size && commands.entered[command] <= done &&
      (!in_call || commands.returned[command] < calls.returned[call])) {
    return table.shape_of(command).blocking ? commands.entered[command] : done;
  }
  // Outside all calls it may have been a callback, which a program awaits after a flush, or for
  // long.
  if (!in_call) {
    constexpr std::int64_t kLongSilence = 1'000'000;
    const HostTime called = call > 0 ? calls.returned[call - 1] : 0;
    const HostTime enqueued = command > 0 ? commands.returned[command - 1] : 0;
    const HostTime since = std::max(called, enqueued);
    const bool flushed = called > enqueued && calls.kind[call - 1] == Call::Kind::kFlush;
    return flushed || done - since > kLongSilence ? since : done;
  }
  const Call::Kind kind = calls.kind[call];
  if (kind != Call::Kind::kFinish && kind != Call::Kind::kWait && kind != Call::Kind::kPoll)
    return done;
  if (calls.repeats[call] == 0) return calls.entered[call];
  // A long loop of polls takes several records. Between two polls the host is not looking.
  std::uint64_t first = call;
  const auto is_same_loop = [&](std::uint64_t at) {
    return calls.kind[at] == kind && calls.repeats[at] > 0 && calls.status[at] > 0 &&
           calls.thread[at] == calls.thread[call];
  };
  while (first > 0 && is_same_loop(first - 1)) --first;
  const auto pause = static_cast<std::uint64_t>(done - calls.entered[call]) / calls.repeats[call];
  return calls.entered[first] + static_cast<std::int64_t>(pause);
}

// What the waits for one kind's launches showed.
struct Observations {
  std::uint64_t count = 0;
  std::uint64_t unexplained = 0;
  std::uint64_t missed = 0;  // beside `count`: it was over before the host came to wait
};

class WaitExaminer {
 public:
  explicit WaitExaminer(const Timings& timings)
      : timings_(timings), table_(timings.table()), seen_(table_.kinds.size()) {}

  void add(CommandId id, const Timing& timing) {
    const Shape& shape = *timing.shape;
    if (timing.window.end != done_ || shape.queue.id != queue_.id) end_wait();
    done_ = timing.window.end;
    queue_ = shape.queue;
    if (!is_known(done_) || !timing.works()) return;
    const DeviceTime start = table_.commands.counter[kStart][id];
    if (waited_for_.empty()) origin_ = start;
    const auto begin = static_cast<double>(timings_.span(*shape.kind, origin_, start));
    waited_for_.push_back({id, &shape, begin, begin + static_cast<double>(timing.duration),
                           static_cast<double>(timings_.span(*shape.kind, origin_,
                                                             table_.commands.counter[kQueued][id])),
                           timing.has_duration() && timing.basis != Timing::Basis::kIsolated,
                           timing.first_launch});
  }

  // By kind: of warm launches, then of first ones.
  const std::vector<std::array<Observations, 2>>& finish() {
    end_wait();
    return seen_;
  }

 private:
  struct Execution {
    CommandId id;
    const Shape* shape;
    double start;
    double end;
    double queued;
    bool timed;
    bool first_launch;
  };
  // A time in which the queue ran nothing, and how much of it known work accounts for.
  struct Idle {
    double length = 0;
    double allowed = 0;
    bool seen = false;
  };

  Observations& seen_of(const Execution& execution) {
    return seen_[execution.shape->kind->id][execution.first_launch ? 1 : 0];
  }

  bool waits_for_others(const Execution& execution, HostTime from) const {
    if (!table_.commands.has_wait_list[execution.id]) return false;
    return std::ranges::any_of(table_.wait_list(execution.id), [&](const EventRef& event) {
      if (event.user_event) return table_.commands.released[execution.id] > from;
      return table_.shape_of(event.id).queue.id != queue_.id &&
             table_.commands.implied_done[event.id] > from;
    });
  }

  void end_wait() {
    if (const Calibration* known =
            waited_for_.empty() ? nullptr : timings_.calibration(queue_.device)) {
      examine(*known);
    }
    waited_for_.clear();
  }

  void examine(const Calibration& known) {
    std::vector<Execution>& all = waited_for_;
    const bool all_timed = std::ranges::all_of(all, &Execution::timed);
    if (!all_timed && !queue_.in_order) return;
    if (!queue_.in_order) std::ranges::sort(all, {}, &Execution::start);
    const HostTime from = wait_began(table_, done_);
    const auto waited = static_cast<double>(done_ - from);
    const double round_trip = kClearly * known.round_trip(waited);
    // A host that comes late has gone cold, and a kernel would hardly end just as it arrives.
    const auto late = static_cast<double>(from - table_.commands.entered[all.back().id]);
    if (waited <= round_trip + kCalibratedShare * std::max(late, 0.0)) {
      for (const Execution& one : all) {
        const auto window = static_cast<double>(done_ - table_.commands.entered[one.id]);
        if (!one.timed) continue;
        ++(window - (one.end - one.start) <= round_trip ? seen_of(one).count : seen_of(one).missed);
      }
      return;
    }
    const auto staging = [&](const Execution& execution) {
      const auto cost = known.staging.find(execution.shape->type);
      if (execution.shape->command_class == CommandClass::kKernel) return 0.0;
      // Work that was not calibrated may leave any time unexplained.
      if (cost == known.staging.end())
        return round_trip + static_cast<double>(execution.shape->bytes);
      return round_trip + kClearly * cost->second * static_cast<double>(execution.shape->bytes);
    };

    // Before each and after each. The time before the first and after the last cannot be told
    // apart.
    std::vector<std::array<Idle, 2>> idle(all.size());
    const std::size_t last =
        std::ranges::max_element(
            all, {}, [](const Execution& one) { return one.timed ? one.end : -1e300; }) -
        all.begin();
    const double wait_start = all[last].end - waited;
    const auto share = [&](std::size_t before, std::size_t after, double length, double allowed) {
      if (waits_for_others(all[after], from)) return;
      const Idle part = {
          std::max(length, 0.0),
          allowed + staging(all[before]) + (before != after ? staging(all[after]) : 0), true};
      idle[after][0] = part;
      // The compiler's time is not the neighbour's.
      if (before != after && !all[after].first_launch) idle[before][1] = part;
    };
    if (all_timed && all[0].start >= wait_start - round_trip)
      share(last, 0, all[0].start - wait_start,
            round_trip + known.stream_gap * static_cast<double>(all.size() - 1));
    for (std::size_t next = 1, latest = 0; next < all.size(); ++next) {
      // A queue that waits for the next enqueue call hides nothing.
      const double ready = std::max(wait_start, all[next].queued + known.round_trip(0));
      if (all[latest].timed && all[next].timed && all[next].start > ready &&
          (queue_.in_order || all[next].start >= all[latest].end)) {
        share(latest, next, all[next].start - std::max(all[latest].end, ready),
              kGapsAllowed * known.stream_gap);
      }
      if (queue_.in_order || all[next].end > all[latest].end) latest = next;
    }

    for (std::size_t at = 0; at < all.size(); ++at) {
      const auto& [before, after] = idle[at];
      if (!before.seen && !after.seen) continue;
      Observations& seen = seen_of(all[at]);
      ++seen.count;
      seen.unexplained +=
          before.length + after.length >
          before.allowed + after.allowed + kCalibratedShare * (all[at].end - all[at].start);
    }
  }

  const Timings& timings_;
  const Table& table_;
  std::vector<std::array<Observations, 2>> seen_;
  Queue queue_;
  HostTime done_ = kNoTime;
  DeviceTime origin_ = 0;
  std::vector<Execution> waited_for_;
};

}  // namespace

// Load lengthens some waits; a duration that is too short lengthens all.
void Timings::examine_waits() {
  WaitExaminer examiner(*this);
  const auto& counter = table_.commands.counter;
  CommandId previous = kNoCommand;
  for_each_by_queue([&](CommandId id, const Timing& timing) {
    const Calibration* known = calibration(timing.shape->queue.device);
    if (known == nullptr) return;
    examiner.add(id, timing);
    if (previous != kNoCommand && table_.commands.next_on_queue[previous] == id) {
      const auto gap = span(*timing.shape->kind, counter[kEnd][previous], counter[kStart][id]);
      streamed_.set(id, gap >= 0 && static_cast<double>(gap) <= kClearly * known->stream_gap);
    }
    previous = id;
  });
  for (const auto& [warm, first] : examiner.finish()) {
    const Observations& seen = warm.count > 0 ? warm : first;
    waits_.push_back(2 * seen.unexplained <= seen.count ? Timing::Support::kCalibrated
                     : warm.count > 0 && 10 * warm.unexplained >= 9 * (warm.count + warm.missed)
                         ? Timing::Support::kDisputed
                         : Timing::Support::kNone);
  }
}

void Timings::apply_calibration(CommandId id, Timing& timing) const {
  const Shape& shape = *timing.shape;
  const Calibration* known = calibration(shape.queue.device);
  if (waits_.empty() || known == nullptr || known->round_trips.empty()) return;
  // That needs only what a launch leaves unexplained, not a driver that passed.
  if (waits_[shape.kind->id] == Timing::Support::kDisputed && shape.kind->is_kernel()) {
    timing.support = Timing::Support::kDisputed;
  }
  if (!known->right.contains({trial_type(shape.type), shape.queue.in_order})) return;
  // A coarse clock can be right on average, and tell nothing about one launch.
  constexpr std::int64_t kFineTick = 1000;
  if (timing.duration_error > std::max(kFineTick, timing.duration / 4)) return;
  timing.support = waits_[shape.kind->id];
  if (shape.command_class != CommandClass::kKernel || !known->has_costs()) return;
  // No kernel reads less than an empty one.
  const double empty =
      known->launch_cost + std::min(known->timing_cost, known->streamed_timing_cost);
  if (static_cast<double>(timing.duration + timing.duration_error) < empty - known->cost_error) {
    timing.support = Timing::Support::kNone;
  }
  const double cost = streamed_[id] ? known->streamed_timing_cost : known->timing_cost;
  timing.timing_cost =
      std::llround(std::min(cost, static_cast<double>(timing.duration) - known->launch_cost));
  timing.cost_error = known->cost_error;
}

}  // namespace clwitness
