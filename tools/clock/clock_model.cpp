#include "tools/clock/clock_model.h"

#include <cmath>

namespace clwitness {

ClockModel ClockModel::scaled(double scale) const {
  ClockModel model = *this;
  model.scale_ = std::llround(scale * kOne);
  return model;
}

ClockModel ClockModel::drifting(std::int64_t parts_per_million) const {
  ClockModel model = *this;
  model.drift_ppm_ = parts_per_million;
  model.drift_ = fixed_point(parts_per_million);
  return model;
}

ClockModel ClockModel::undisturbed() const {
  static const SystemClocks calm;
  ClockModel model = *this;
  model.system_clocks_ = &calm;
  return model;
}

std::int64_t ClockModel::tick() const {
  const std::int64_t observed = span(0, std::max<std::int64_t>(ticks_.device, 1));
  return std::max(resolution_, observed + observed / 64 + 1) + ticks_.host + rounding_;
}

bool ClockModel::duration_fits(const CommandTimes& times) const {
  if (!times.has_duration()) return false;
  const Stamp start = times.stamp(kStart);
  const Stamp end = times.stamp(kEnd);
  return !precedes(end, start) && !drifting(drift::kTypical).overrun(start, end);
}

bool ClockModel::inexcusable(std::int64_t error, int ticks, const Stamp& a, const Stamp& b) const {
  return error - ticks * tick() > disturbance(a, b);
}

}  // namespace clwitness
