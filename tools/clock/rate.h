#pragma once

#include <optional>
#include <span>
#include <string>

#include "tools/clock/clock_description.h"
#include "tools/clock/clock_model.h"

namespace clwitness {

struct RateFit {
  RateInterval interval;
  // One straight line passes through every window. Otherwise the interval is that of the average
  // rate between the two readings that bound it best.
  bool straight = false;
};

// Host nanoseconds in one device count, as a description and never as evidence. Absent when the
// windows do not bound it on both sides. Each window is widened by `tolerance`.
std::optional<RateFit> fit_rate(std::span<const Stamp> stamps, std::int64_t tolerance);

// The first and last usable readings of a few hundred commands, spread over `commands`.
std::vector<Stamp> stamps_to_fit(std::span<const CommandTimes> commands);

// How many commands contradict themselves or the ones just before them.
std::size_t count_breaks(std::span<const CommandTimes> commands, const ClockModel& clock);

struct WrongRate {
  double factor = 1;
  std::string factor_name;  // "125/3", when it is a known one
  // Under a rate of 1, with this much drift allowed.
  Conflict witness;
  std::int64_t drift_ppm = kProofDriftPpm;

  // Within the drift that a proof allows, the clock is left as it is.
  double scale() const { return drift_ppm == kProofDriftPpm ? factor : 1; }
};

// Whether one other steady rate explains what a rate of 1 cannot. A jump, a stopped clock or a few
// wrong values are not explained by any.
std::optional<WrongRate> find_wrong_rate(std::span<const CommandTimes> commands,
                                         const ClockModel& clock);

}  // namespace clwitness
