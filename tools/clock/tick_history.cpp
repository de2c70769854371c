#include "tools/clock/tick_history.h"

#include <algorithm>
#include <numeric>

namespace clwitness {
namespace {

// A few round numbers are no reason to believe in more than this.
constexpr std::int64_t kCoarsestGuess = 1'000'000;
constexpr std::int64_t kWindowsTick = 15'625'000;

// A measure is slow, so they thin out after the first thousand commands.
std::size_t measure_after(std::uint64_t position) {
  return position < 1024 ? position / 32 : 31 + position / 1024;
}

std::int64_t bound_on_tick(const RecentReadings& readings, const TickEstimate& estimate) {
  if (estimate.tick == 0) return readings.seen() > 2 ? kCoarsestTick : 0;
  const bool credible =
      estimate.confirmed || readings.has_ties() || estimate.tick % kWindowsTick == 0;
  return std::min(estimate.tick, credible ? kCoarsestTick : kCoarsestGuess);
}

Ticks coarser(const Ticks& a, const Ticks& b) {
  return {std::max(a.device, b.device), std::max(a.host, b.host)};
}

}  // namespace

void TickHistory::add(const CommandTimes& times) {
  for (const Counter counter : kAllCounters) {
    if (!has(times.usable, counter) || is_blank(times.values[counter])) continue;
    all_counters_.add(times.values[counter]);
    if (counter == kStart || counter == kEnd) execution_counters_.add(times.values[counter]);
  }
  if (measure_host_) {
    for (const HostTime time : {times.entered, times.returned, times.done}) {
      if (is_known(time)) host_times_.add(time);
    }
  }
  if (measure_after(++commands_) > measures_.size()) measure();
}

void TickHistory::finish() {
  measure();
  if (opening_) return;
  opening_ = measures_.back();
  observed_.first = observed_.last;
}

Ticks TickHistory::at(std::uint64_t position) const {
  if (measures_.empty()) return {};
  const std::size_t next = measure_after(position);
  const std::size_t last = measures_.size() - 1;
  return coarser(measures_[std::min(next, last)],
                 measures_[std::min(next > 0 ? next - 1 : 0, last)]);
}

Ticks TickHistory::overall() const { return coarser(opening_.value_or(Ticks{}), at(commands_)); }

void TickHistory::measure() {
  const TickEstimate all = all_counters_.estimate();
  const TickEstimate execution = execution_counters_.estimate();
  Ticks& ticks = measures_.emplace_back();
  ticks.device = bound_on_tick(all_counters_, all);
  if (execution.confirmed || execution_counters_.has_ties()) {
    ticks.device = std::max(ticks.device, bound_on_tick(execution_counters_, execution));
  }
  ticks.host = bound_on_tick(host_times_, host_times_.estimate());

  observed_.divisor = std::gcd(observed_.divisor, all.divisor);
  if (execution.confirmed || all.confirmed) {
    observed_.last = execution.confirmed ? execution.tick : all.tick;
  } else if (all.divisor != 0) {
    observed_.last = std::min(observed_.last, execution.tick);
  }
  if (!opening_ && execution_counters_.full()) {
    opening_ = ticks;
    observed_.first = observed_.last;
  }
}

}  // namespace clwitness
