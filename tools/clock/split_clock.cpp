#include "tools/clock/split_clock.h"

namespace clwitness {
namespace {

struct SplitPlace {
  CounterMask early_counters;
  // A smaller gap is as likely to be a counter stamped at the wrong moment.
  std::int64_t least_excess;
};

constexpr SplitPlace kSplitPlaces[] = {{bit(kQueued) | bit(kSubmit), 1'000'000},
                                       {bit(kQueued), 1'000'000'000}};

bool hangs_together(const CommandTimes& times, CounterMask part, const ClockModel& clock) {
  const Stamp first = times.stamp(first_of(part));
  const Stamp last = times.stamp(last_of(part));
  return !clock.conflict(first, last) && !clock.precedes(last, first);
}

}  // namespace

std::optional<SplitClock> find_split_clock(std::span<const CommandTimes> commands,
                                           const ClockModel& clock) {
  for (const SplitPlace& place : kSplitPlaces) {
    std::size_t examined = 0;
    std::size_t split = 0;
    Conflict witness;
    for (const CommandTimes& times : commands) {
      const CounterMask early = times.usable & place.early_counters;
      const CounterMask late = times.usable & ~place.early_counters;
      if (early == 0 || !times.has_duration() || !is_known(times.done)) continue;
      ++examined;
      const auto gap = clock.conflict(times.stamp(last_of(early)), times.stamp(first_of(late)));
      if (!gap || gap->excess < place.least_excess) continue;
      if (!hangs_together(times, early, clock) || !hangs_together(times, late, clock)) continue;
      if (split++ == 0) witness = *gap;
    }
    if (split >= 2 && 3 * split >= 2 * examined) return SplitClock{place.early_counters, witness};
  }
  return std::nullopt;
}

}  // namespace clwitness
