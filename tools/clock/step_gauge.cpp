#include "tools/clock/step_gauge.h"

#include <algorithm>
#include <numeric>

namespace clwitness {
namespace {

// A few round numbers are no reason to believe in more than this.
constexpr std::int64_t kCoarsestGuess = 1'000'000;
constexpr std::int64_t kWindowsTick = 15'625'000;
constexpr std::uint64_t kCommandsPerMeasure = 1024;
constexpr std::uint64_t kCommandsPerUrgentMeasure = 8;

std::int64_t bound_on_step(const RecentReadings& readings, const Lattice& lattice) {
  if (lattice.step == 0) return readings.seen() > 2 ? kCoarsestStep : 0;
  const bool credible =
      lattice.confirmed || readings.has_ties() || lattice.step % kWindowsTick == 0;
  return std::min(lattice.step, credible ? kCoarsestStep : kCoarsestGuess);
}

}  // namespace

void StepGauge::add(const CommandTimes& times) {
  for (const Counter counter : kAllCounters) {
    if (!has(times.usable, counter) || is_blank(times.values[counter])) continue;
    all_counters_.add(times.values[counter]);
    if (counter == kStart || counter == kEnd) execution_counters_.add(times.values[counter]);
  }
  if (gauge_host_) {
    for (const HostTime time : {times.entered, times.returned, times.done}) {
      if (is_known(time)) host_times_.add(time);
    }
  }
  ++commands_;
  if (!measured_opening_ && execution_counters_.full()) measured_opening_ = measure();
  if (commands_ % kCommandsPerMeasure == 0) measure();
}

Steps StepGauge::recent() {
  if (!measured_opening_) return opening_;
  if (!finished_ && commands_ - measured_at_ >= kCommandsPerUrgentMeasure) measure();
  return latest_;
}

void StepGauge::finish() {
  const Steps closing = measure();
  if (!measured_opening_) measured_opening_ = closing;
  latest_ = {std::max(closing.device, measured_opening_->device),
             std::max(closing.host, measured_opening_->host)};
  finished_ = true;
}

Steps StepGauge::measure() {
  const Lattice all = all_counters_.lattice();
  const Lattice execution = execution_counters_.lattice();
  latest_.device = bound_on_step(all_counters_, all);
  if (execution.confirmed || execution_counters_.has_ties()) {
    latest_.device = std::max(latest_.device, bound_on_step(execution_counters_, execution));
  }
  latest_.host = bound_on_step(host_times_, host_times_.lattice());
  measured_at_ = commands_;

  observed_.divisor = std::gcd(observed_.divisor, all.divisor);
  if (execution.confirmed || all.confirmed) {
    observed_.last = execution.confirmed ? execution.step : all.step;
  } else if (all.divisor != 0) {
    observed_.last = std::min(observed_.last, execution.step);
  }
  if (!measured_opening_) observed_.first = observed_.last;
  return latest_;
}

}  // namespace clwitness
