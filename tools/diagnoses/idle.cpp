#include <algorithm>

#include "tools/diagnoses/activity.h"

namespace clwitness {
namespace {

// Cuts `time` where the first of `parts` do, and drops the parts that are past. Times only grow.
template <typename Inside, typename Outside>
void cut_by(std::span<const Interval>& parts, Interval time, Inside inside, Outside outside) {
  while (time.begin < time.end) {
    while (!parts.empty() && parts.front().end <= time.begin) parts = parts.subspan(1);
    if (parts.empty() || parts.front().begin >= time.end) return outside(time);
    const Interval shared = common(parts.front(), time);
    if (shared.begin > time.begin) outside(Interval{time.begin, shared.begin});
    inside(shared);
    time.begin = shared.end;
  }
}

}  // namespace

// Takes a device's commands by their beginnings. The time before each is told by that command's
// own history: not yet enqueued, held by its wait list, in its call, submitted, started.
class Activity::IdleSweep {
 public:
  IdleSweep(const Activity& activity, const DeviceState& device,
            const std::function<void(const IdleSpan&)>& visit)
      : activity_(activity),
        device_(device),
        visit_(visit),
        now_(device.span.begin),
        unrecorded_(device.unrecorded.parts()),
        drained_(activity.drained_.parts()),
        builds_(activity.builds_.parts()) {
    const auto& returning = activity.returning_.empty() ? activity.waits_ : activity.returning_;
    for (const auto& [thread, waits] : returning) waits_[thread] = waits.parts();
  }

  void run() {
    for (std::uint64_t place = 0; place < device_.order.size(); ++place) {
      const CommandId id = device_.order[place];
      const Interval ran = activity_.execution(id);
      const bool placed = activity_.placed(id);
      span_.next = id;
      if (ran.begin > now_ && (placed || ran.begin > maybe_busy_until_)) {
        advance(std::min(maybe_busy_until_, ran.begin), kIdleUnknown);
        explain(id, ran.begin);
      }
      if (ran.end >= std::max(now_, maybe_busy_until_)) span_.previous = id;
      HostTime& until = placed ? now_ : maybe_busy_until_;
      until = std::max(until, ran.end);
    }
    span_.next = kNoCommand;
    advance(device_.span.end, kIdleUnknown);
  }

 private:
  void explain(CommandId id, HostTime begin) {
    const CommandColumns& commands = activity_.table().commands;
    const HostTime entered = activity_.entered(id);
    if (!is_known(entered)) return advance(begin, kIdleUnknown);
    if (entered > now_) explain_host({now_, std::min(entered, begin)}, commands.thread[id]);
    advance(std::min(activity_.released_[id], begin), kIdleDependency);

    // A driver compiles a kernel for its first launch inside the call, or after submitting it.
    const auto advance_or_compile = [&](HostTime until, IdleCause cause) {
      const bool long_enough = until > now_ && until - now_ > device_.compile_above;
      advance(until, long_enough && commands.first_launch[id] ? kIdleBuild : cause);
    };
    advance_or_compile(std::min(commands.returned[id], begin), kIdleRoundTrip);
    advance(std::min(activity_.submitted_[id], begin), kIdleNotSubmitted);
    advance_or_compile(begin, kIdleNotStarted);
  }

  void explain_host(Interval time, std::uint32_t thread) {
    const auto as = [&](IdleCause cause) {
      return [this, cause](Interval part) { advance(part.end, cause); };
    };
    cut_by(builds_, time, as(kIdleBuild), [&](Interval rest) {
      cut_by(waits_[thread], rest, as(kIdleRoundTrip), as(kIdleNotEnqueued));
    });
  }

  void advance(HostTime until, IdleCause cause) {
    if (until <= now_) return;
    const auto as = [&](IdleCause final_cause, CommandId next) {
      return [this, final_cause, next](Interval part) {
        visit_({part, final_cause, span_.previous, next});
      };
    };
    const auto unrecorded = [&](Interval part) {
      cut_by(drained_, part, as(kIdleNotEnqueued, kNoCommand), as(kIdleUnknown, span_.next));
    };
    cut_by(unrecorded_, {now_, until}, unrecorded, as(cause, span_.next));
    now_ = until;
  }

  const Activity& activity_;
  const DeviceState& device_;
  const std::function<void(const IdleSpan&)>& visit_;
  HostTime now_;
  HostTime maybe_busy_until_ = kNoTime;
  IdleSpan span_;
  std::span<const Interval> unrecorded_;
  std::span<const Interval> drained_;
  std::span<const Interval> builds_;
  std::map<std::uint32_t, std::span<const Interval>> waits_;  // by thread
};

void Activity::for_each_idle(std::size_t device,
                             const std::function<void(const IdleSpan&)>& visit) const {
  if (devices_[device].order.size() > 0) IdleSweep(*this, devices_[device], visit).run();
}

}  // namespace clwitness
