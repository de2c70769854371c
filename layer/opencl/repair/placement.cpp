#include <algorithm>
#include <limits>
#include <utility>

#include "layer/opencl/repair/command.h"

namespace clwitness::layer::repair {
namespace {

// A host time that may lie far outside any window, and so is signed.
using Time = std::int64_t;

constexpr Time kNever = std::numeric_limits<Time>::max() / 4;

Time signed_time(HostTime time) { return static_cast<Time>(time); }

// From one reading to another, across a wrap at 2^64 too.
Time span_between(std::uint64_t from, std::uint64_t to, double factor) {
  const auto counts = static_cast<Time>(to - from);
  if (factor == 1) return std::clamp(counts, -kNever, kNever);
  const auto limit = static_cast<double>(kNever);
  return static_cast<Time>(std::clamp(static_cast<double>(counts) * factor, -limit, limit));
}

Time host_time_of(std::uint64_t reading, const Anchor& anchor, double factor) {
  return signed_time(anchor.time) + span_between(anchor.reading, reading, factor);
}

// One command's place, while it is being worked out.
class Slot {
 public:
  Slot(const Unsettled& finished, bool distrusted)
      : command_(*finished.command),
        clock_(command_.device->clock),
        latest_end_(signed_time(command_.over_by)) {
    if (command_.host_duration) {
      duration_ = signed_time(*command_.host_duration);
      wanted_start_ = latest_end_ - *duration_;
    } else if (finished.driver_counters && !distrusted &&
               is_believable(*finished.driver_counters)) {
      raw_ = &*finished.driver_counters;
      duration_ = raw_span(kStart, kEnd);
    } else if (command_.only_orders()) {
      duration_ = 0;
    } else {
      impossible_ = finished.driver_counters.has_value();
    }
    earliest_end_ = signed_time(command_.entered) + least_duration();
  }

  bool impossible() const { return impossible_; }
  DriverClock& clock() const { return clock_; }

  void follow(const Slot& earlier) {
    earliest_end_ =
        std::max(earliest_end_, std::min(earlier.earliest_end_, kNever) + least_duration());
  }

  // Whether it cannot have ended in time behind what it waited for, or QUEUED keeps another pace
  // than the host's clock. Either shows a wrong factor, which no single duration need.
  bool contradicts_host() const {
    if (raw_ == nullptr || command_.only_orders()) return false;
    if (earliest_end_ > signed_time(command_.over_by)) return true;
    if (command_.method != Method::kCounters || clock_.last_returned == 0 ||
        clock_.last_returned > command_.entered)
      return false;
    const Time span = span_between(clock_.last_queued, (*raw_)[kQueued], clock_.factor);
    const Time least = signed_time(command_.entered - clock_.last_returned);
    const Time most = signed_time(command_.returned - clock_.last_entered);
    return span + slack() < least - least / 8 || span - slack() > most + most / 8;
  }

  void remember_queued() const {
    if (raw_ == nullptr || command_.only_orders() || command_.method != Method::kCounters) return;
    clock_.last_queued = (*raw_)[kQueued];
    clock_.last_entered = command_.entered;
    clock_.last_returned = command_.returned;
  }

  const Command& command() const { return command_; }

  // QUEUED lies inside the enqueue call. The call's entry is the safe guess: a command that is
  // placed too early takes no room from those that follow it.
  void follow_clock() {
    if (raw_ == nullptr || command_.method != Method::kCounters) return;
    queued_ = host_time_of((*raw_)[kQueued], clock_.by_queued, clock_.factor);
    if (queued_ < signed_time(command_.entered) || queued_ > signed_time(command_.returned)) {
      clock_.by_queued = {(*raw_)[kQueued], command_.entered};
      queued_ = signed_time(command_.entered);
    }
    wanted_start_ = queued_ + raw_span(kQueued, kStart);
  }

  void leave_room_for(const Slot& follower) {
    latest_end_ = std::min(latest_end_, follower.latest_end_ - follower.duration_.value_or(0));
    sharers_ = std::max(sharers_, follower.duration_
                                      ? follower.sharers_
                                      : follower.sharers_ + (follower.command_.readable ? 1 : 0));
    next_start_ = std::min(next_start_, follower.wanted_start_.value_or(follower.next_start_));
  }

  void set_counters() {
    const Time entered = signed_time(command_.entered);
    const Time over = signed_time(command_.over_by);
    const Time ready = ready_time();
    const Time duration = std::min(duration_ ? *duration_ : guess_duration(ready), over - ready);
    const Time latest_start = std::max(ready, latest_end_ - duration);
    if (raw_ != nullptr && command_.method == Method::kDuration) follow_start(ready, latest_start);

    const Time start = std::clamp(wanted_start_.value_or(ready), ready, latest_start);
    const Time queued = std::clamp(queued_, entered, start);
    const bool has_waits = raw_ != nullptr && command_.method == Method::kCounters;
    const Time submit =
        has_waits ? std::clamp(queued + raw_span(kQueued, kSubmit), queued, start) : queued;
    const Time end = start + duration;
    const Time children = raw_ != nullptr ? raw_span(kEnd, kComplete) : 0;
    const Time complete = children > 0 && end + children <= latest_end_ ? end + children : end;
    std::ranges::transform(std::array{queued, submit, start, end, complete},
                           command_.counters.emplace().begin(),
                           [](Time time) { return static_cast<HostTime>(time); });
  }

 private:
  Time raw_span(CounterIndex from, CounterIndex to) const {
    return span_between((*raw_)[from], (*raw_)[to], clock_.factor);
  }

  // Ticks are coarse, and neighbours on a queue overlap a little on honest drivers.
  Time slack() const {
    constexpr Time kOverlap = 5000;
    return span_between(0, 2 * clock_.tick, std::max(clock_.factor, 1.0)) + kOverlap;
  }

  Time least_duration() const {
    return raw_ != nullptr && !command_.only_orders() ? *duration_ - *duration_ / 100 - slack() : 0;
  }

  // The profile may be another driver's, and cannot foresee a rare fault.
  bool is_believable(const CounterValues& raw) const {
    const Time duration = span_between(raw[kStart], raw[kEnd], clock_.factor);
    const bool placeholder = raw[kEnd] == 0 || raw[kStart] == UINT64_MAX;
    return !placeholder && duration >= 0 &&
           duration - duration / 100 - slack() <= signed_time(command_.over_by - command_.entered);
  }

  Time ready_time() const {
    HostTime ready = command_.entered;
    for (const CommandPtr& earlier : command_.before) {
      if (earlier->counters) ready = std::max(ready, (*earlier->counters)[kEnd]);
    }
    return signed_time(std::min(ready, command_.over_by));
  }

  // An equal share of the room that there is. A command that nobody can ask about takes none,
  // unless its end was seen.
  Time guess_duration(Time ready) const {
    if (!command_.readable && command_.evidence != Evidence::kPrompt) return 0;
    const Time room = std::max<Time>(std::min(latest_end_, next_start_) - ready, 0);
    return command_.evidence == Evidence::kPrompt ? room : room / sharers_;
  }

  void follow_start(Time earliest, Time latest) {
    wanted_start_ = host_time_of((*raw_)[kStart], clock_.by_start, clock_.factor);
    if (*wanted_start_ >= earliest && *wanted_start_ <= latest) return;
    clock_.by_start = {(*raw_)[kStart], static_cast<HostTime>(earliest)};
    wanted_start_ = earliest;
  }

  Command& command_;
  DriverClock& clock_;
  const CounterValues* raw_ = nullptr;
  bool impossible_ = false;
  Time earliest_end_;
  Time sharers_ = 1;  // it, and the commands without a duration that follow it
  Time queued_ = 0;
  std::optional<Time> duration_;
  std::optional<Time> wanted_start_;
  Time latest_end_;           // that leaves room for the commands that waited for it
  Time next_start_ = kNever;  // of those
};

template <typename Visit>
void for_each_earlier(std::vector<Slot>& slots, const Slot& later, Visit visit) {
  const auto id_of = [](const Slot& slot) { return slot.command().id; };
  for (const CommandPtr& earlier : later.command().before) {
    const auto found = std::ranges::lower_bound(slots, earlier->id, {}, id_of);
    if (found != slots.end() && &found->command() == earlier.get()) visit(*found);
  }
}

// Leaves out the counters that the host's clock contradicts. A driver that no longer needs its
// factor gets one more try without.
std::vector<Slot> believed_slots(std::span<const Unsettled> finished) {
  std::vector<const DriverClock*> distrusted;
  for (;;) {
    std::vector<Slot> slots;
    slots.reserve(finished.size());
    for (const Unsettled& next : finished) {
      Slot slot(next, std::ranges::count(distrusted, &next.command->device->clock) > 0);
      for_each_earlier(slots, slot, [&](const Slot& earlier) { slot.follow(earlier); });
      slots.push_back(slot);
      slot.clock().refuted |= slot.impossible();
    }
    const auto odd = std::ranges::find_if(slots, [](const Slot& slot) {
      return slot.contradicts_host() ||
             (slot.impossible() && slot.clock().factor != 1 && slot.clock().last_returned == 0);
    });
    if (odd == slots.end()) return slots;
    DriverClock& clock = odd->clock();
    clock.refuted = true;
    if (std::exchange(clock.factor, 1) == 1) distrusted.push_back(&clock);
  }
}

}  // namespace

void place(std::span<const Unsettled> finished) {
  std::vector<Slot> slots = believed_slots(finished);
  for (const Slot& slot : slots) slot.remember_queued();
  // Twice, so that the first command gains from the narrow enqueue calls of the later ones.
  for (int pass = 0; pass < 2; ++pass) {
    for (Slot& slot : slots) slot.follow_clock();
  }
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
    for_each_earlier(slots, *slot, [&](Slot& earlier) { earlier.leave_room_for(*slot); });
  }
  for (Slot& slot : slots) slot.set_counters();
}

}  // namespace clwitness::layer::repair
