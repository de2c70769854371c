#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "tools/clock/stamp.h"
#include "tools/clock/system_clocks.h"
#include "tools/clock/tick_history.h"

namespace clwitness {

// Rate errors in parts per million, below the kProofDriftPpm that a proof needs.
namespace drift {
// Twice what a bad crystal and a slewed host clock can do together.
inline constexpr std::int64_t kSuspicion = 2'000;
// For choosing among explanations, never for accusing.
inline constexpr std::int64_t kTypical = 500;
}  // namespace drift

// The bounded-drift model: a device's clock may have any epoch, and any rate that stays within a
// bound of `scale`. Such a clock exists exactly when no two readings conflict. The arithmetic is in
// integers, and rounds in the driver's favour.
class ClockModel {
 public:
  // `resolution` is the advertised one. `rounding` is what else may blur a time, in nanoseconds.
  ClockModel(std::uint64_t resolution, std::uint64_t rounding, const SystemClocks& system_clocks)
      : resolution_(static_cast<std::int64_t>(std::clamp<std::uint64_t>(resolution, 1, kLongest))),
        rounding_(static_cast<std::int64_t>(std::min(rounding, kLongest))),
        system_clocks_(&system_clocks) {}

  void set_ticks(const Ticks& observed) { ticks_ = observed; }

  // The same clock, counting `scale` nanoseconds at a time.
  [[nodiscard]] ClockModel scaled(double scale) const;
  [[nodiscard]] ClockModel drifting(std::int64_t parts_per_million) const;

  // The same clock, with no excuse for what the system's clocks did.
  [[nodiscard]] ClockModel undisturbed() const;

  double scale() const { return static_cast<double>(scale_) / kOne; }
  std::int64_t resolution() const { return resolution_; }
  const SystemClocks& system_clocks() const { return *system_clocks_; }

  // The device's span in nanoseconds. One too long for any run is shortened, which keeps sums in
  // range and only weakens the evidence.
  std::int64_t span(DeviceTime from, DeviceTime to) const {
    __int128 gap = device_gap(from, to);
    if (scale_ != kOne) gap = gap * scale_ / kOne;
    return static_cast<std::int64_t>(std::clamp<__int128>(gap, -kFar, kFar));
  }

  // The least host time that can pass from one reading to another; negative when going back.
  std::int64_t least_time(DeviceTime from, DeviceTime to) const {
    const std::int64_t nominal = span(from, to);
    // Unsigned, which takes one multiplication instead of three.
    const __uint128_t size = static_cast<std::uint64_t>(std::abs(nominal));
    return nominal - static_cast<std::int64_t>(size * static_cast<std::uint64_t>(drift_) / kOne) -
           1;
  }

  // How far the system's clocks may have moved between two readings.
  std::int64_t disturbance(const Stamp& a, const Stamp& b) const {
    if (!system_clocks_->disturbed()) return 0;
    const bool closed = is_known(a.latest) && is_known(b.latest);
    return system_clocks_->allowance(std::min(a.earliest, b.earliest),
                                     closed ? std::max(a.latest, b.latest) : kNoTime);
  }

  // How far one reading may be from its true moment, through coarse clocks alone.
  std::int64_t tick() const;

  // All that this model grants between two readings, as a witness states it.
  Tolerance tolerance(const Stamp& a, const Stamp& b) const {
    return {scale(), drift_ppm_, tick(), disturbance(a, b)};
  }

  // Whether `second` falls after its window when `first` is as early as its own allows.
  [[gnu::always_inline]] std::optional<Conflict> overrun(const Stamp& first,
                                                         const Stamp& second) const {
    if (!is_known(first.earliest) || !is_known(second.latest)) return std::nullopt;
    const std::int64_t excess =
        first.earliest + least_time(first.value, second.value) - second.latest;
    if (excess <= 2 * resolution_ || !inexcusable(excess, 2, first, second)) return std::nullopt;
    return Conflict{first, second, excess};
  }

  std::optional<Conflict> conflict(const Stamp& a, const Stamp& b) const {
    if (auto found = overrun(a, b)) return found;
    return overrun(b, a);
  }

  // Whether `later`, which must not precede `earlier`, does so by more than a tick.
  bool precedes(const Stamp& later, const Stamp& earlier) const {
    const std::int64_t lead = span(later.value, earlier.value);
    return lead > resolution_ && inexcusable(lead, 1, later, earlier);
  }

  // The first two of these counters that are out of order: the earlier state, then the later.
  std::optional<std::pair<Counter, Counter>> find_inversion(const CommandTimes& times,
                                                            CounterMask among) const {
    if (among == 0) return std::nullopt;
    Counter highest = first_of(among);
    for (const Counter counter : kAllCounters) {
      if (!has(among, counter)) continue;
      if (device_gap(times.values[highest], times.values[counter]) >= 0) {
        highest = counter;
      } else if (precedes(times.stamp(counter), times.stamp(highest))) {
        return std::pair(highest, counter);
      }
    }
    return std::nullopt;
  }

  // Whether END - START could be right, wherever the two lie: it is neither negative nor longer
  // than the command's window.
  bool duration_fits(const CommandTimes& times) const;

 private:
  static constexpr std::int64_t kOne = std::int64_t{1} << 32;
  static constexpr std::int64_t kFar = std::int64_t{1} << 61;
  static constexpr std::uint64_t kLongest = std::uint64_t{1} << 40;

  static constexpr std::int64_t fixed_point(std::int64_t parts_per_million) {
    return parts_per_million * kOne / 1'000'000 + 1;
  }

  bool inexcusable(std::int64_t error, int ticks, const Stamp& a, const Stamp& b) const;

  std::int64_t resolution_;
  std::int64_t rounding_;
  Ticks ticks_;
  const SystemClocks* system_clocks_;
  std::int64_t scale_ = kOne;
  std::int64_t drift_ppm_ = kProofDriftPpm;
  std::int64_t drift_ = fixed_point(kProofDriftPpm);
};

}  // namespace clwitness
