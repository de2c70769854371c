#include "tools/proof/verify.h"

namespace clwitness {
namespace {

using Wide = __int128;

constexpr Wide kMillion = 1'000'000;

bool are_values(const WitnessStamp& a, const WitnessStamp& b) {
  return a.reading.has_value() && b.reading.has_value();
}

bool is_generous(const Tolerance& tolerance) {
  return tolerance.scale > 0 && tolerance.drift_ppm >= kProofDriftPpm && tolerance.tick_ns > 0 &&
         tolerance.disturbance_ns >= 0;
}

Wide span_ns(const WitnessStamp& from, const WitnessStamp& to, const Tolerance& tolerance) {
  const std::int64_t counts = device_gap(from.reading.value, to.reading.value);
  if (tolerance.scale == 1) return counts;
  return static_cast<Wide>(static_cast<double>(counts) * tolerance.scale);
}

bool overruns(const WitnessStamp& first, const WitnessStamp& second, const Tolerance& tolerance) {
  if (!are_values(first, second) || !is_generous(tolerance)) return false;
  if (!is_known(first.earliest) || !is_known(second.latest)) return false;
  const Wide span = span_ns(first, second, tolerance);
  const Wide drift = (span < 0 ? -span : span) * tolerance.drift_ppm;
  const Wide room =
      Wide{second.latest} - first.earliest + 2 * Wide{tolerance.tick_ns} + tolerance.disturbance_ns;
  return span * kMillion - drift > room * kMillion;
}

bool holds(const MissingCounter& missing) {
  const Reading::State state = missing.counter.reading.state;
  return state == Reading::State::kFailed || state == Reading::State::kUnwritten;
}

bool holds(const RefusedProfiling& refused) { return refused.error != 0; }

bool holds(const ChangedCounter& changed) {
  const auto& [first, second] = changed;
  return are_values(first, second) && first.command == second.command &&
         first.counter == second.counter && first.reading.value != second.reading.value;
}

bool holds(const WrongOrder& order) {
  const auto& [earlier, later, reason, tolerance] = order;
  const bool must_follow =
      reason == WrongOrder::Reason::kStates
          ? earlier.command == later.command && earlier.counter < later.counter
          : earlier.command != later.command && earlier.counter <= kEnd && later.counter >= kStart;
  return must_follow && are_values(earlier, later) && is_generous(tolerance) &&
         span_ns(later, earlier, tolerance) > Wide{tolerance.tick_ns} + tolerance.disturbance_ns;
}

bool holds(const OutsideWindow& outside) {
  return overruns(outside.first, outside.second, outside.tolerance);
}

bool holds(const FixedValue& fixed) {
  const DeviceTime first = fixed.first.reading.value;
  const DeviceTime second = fixed.second.reading.value;
  return (first == second || is_blank(first) || is_blank(second)) &&
         overruns(fixed.first, fixed.second, fixed.tolerance);
}

bool holds(const DurationBelowBound& duration) {
  const auto& [start, end, tolerance] = duration;
  return start.command == end.command && start.counter == kStart && end.counter == kEnd &&
         overruns(end, start, tolerance);
}

template <typename Suspicion>
bool holds(const Suspicion& /*suspicion*/) {
  return false;
}

}  // namespace

bool verify(const Endorsement& endorsement) {
  const auto [total, at_most, at_least, uncertain, within_ppm] = endorsement;
  const auto is_within = [allowed = Wide{total} * within_ppm](Wide error) {
    return error * kMillion <= allowed;
  };
  return total > 0 && uncertain >= 0 && within_ppm <= kConfirmedPpm && at_least <= at_most &&
         is_within(Wide{at_most} - total) && is_within(Wide{total} - at_most) &&
         is_within(uncertain);
}

bool verify(const Contradiction& contradiction) {
  return std::visit([](const auto& kind) { return holds(kind); }, contradiction);
}

}  // namespace clwitness
