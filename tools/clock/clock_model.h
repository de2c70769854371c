#pragma once

#include <algorithm>
#include <optional>

#include "tools/clock/stamp.h"
#include "tools/clock/step_gauge.h"
#include "tools/clock/system_clocks.h"

namespace clwitness {

// Rate errors in parts per million.
namespace drift {
// No clock that counts nanoseconds is this far off. Only a conflict at this bound is proof.
inline constexpr std::int64_t kProof = 10'000;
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
  // `resolution` is the advertised one.
  ClockModel(std::uint64_t resolution, StepGauge& gauge, const SystemClocks& system_clocks)
      : resolution_(static_cast<std::int64_t>(std::clamp<std::uint64_t>(resolution, 1, kLongest))),
        gauge_(&gauge),
        system_clocks_(&system_clocks) {}

  // The same clock, counting `scale` nanoseconds at a time.
  [[nodiscard]] ClockModel scaled(double scale) const;
  [[nodiscard]] ClockModel drifting(std::int64_t parts_per_million) const;

  // The same clock, with no excuse for what the system's clocks did.
  [[nodiscard]] ClockModel undisturbed() const;

  double scale() const { return static_cast<double>(scale_) / kOne; }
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
  std::int64_t allowance(const Stamp& a, const Stamp& b) const {
    if (!system_clocks_->disturbed()) return 0;
    const bool closed = is_known(a.latest) && is_known(b.latest);
    return system_clocks_->allowance(std::min(a.earliest, b.earliest),
                                     closed ? std::max(a.latest, b.latest) : kNoTime);
  }

  // How far one reading may be from its true moment, through coarse clocks alone.
  std::int64_t tolerance() const;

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

  // Whether `later`, which must not precede `earlier`, does so by more than a step of the clock.
  bool precedes(const Stamp& later, const Stamp& earlier) const {
    const std::int64_t lead = span(later.value, earlier.value);
    return lead > resolution_ && inexcusable(lead, 1, later, earlier);
  }

 private:
  static constexpr std::int64_t kOne = std::int64_t{1} << 32;
  static constexpr std::int64_t kFar = std::int64_t{1} << 61;
  static constexpr std::uint64_t kLongest = std::uint64_t{1} << 40;

  static constexpr std::int64_t fixed_point(std::int64_t parts_per_million) {
    return parts_per_million * kOne / 1'000'000 + 1;
  }

  bool inexcusable(std::int64_t error, int steps, const Stamp& a, const Stamp& b) const;

  std::int64_t resolution_;
  StepGauge* gauge_;
  const SystemClocks* system_clocks_;
  std::int64_t scale_ = kOne;
  std::int64_t drift_ = fixed_point(drift::kProof);
};

}  // namespace clwitness
