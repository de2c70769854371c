#include "tools/check/common_causes.h"

namespace clwitness {
namespace {

std::vector<CommandTimes> in_order_only(std::span<const CommandTimes> commands, CounterMask keep) {
  std::vector<CommandTimes> kept;
  for (CommandTimes times : commands) {
    times.usable &= keep;
    if (times.usable != 0 && device_gap(times.pin().value, times.last().value) >= 0) {
      kept.push_back(times);
    }
  }
  return kept;
}

}  // namespace

void find_common_causes(std::vector<CommandTimes> sample, const ClockModel& clock,
                        std::uint64_t resolution, Hindsight& lessons) {
  for (CommandTimes& times : sample) {
    if (lessons.batches_share_queued) times.returned = kNoTime;
    for (const Counter counter : kAllCounters) {
      if (lessons.constants.contains({counter, times.values[counter]}))
        times.usable &= ~bit(counter);
    }
  }

  lessons.rate = find_wrong_rate(in_order_only(sample, kEveryCounter), clock, resolution);
  if (lessons.rate) return;
  lessons.split = find_split_clock(sample, clock);
  if (lessons.split) {
    lessons.rate =
        find_wrong_rate(in_order_only(sample, ~lessons.split->early_counters), clock, resolution);
  }
}

}  // namespace clwitness
