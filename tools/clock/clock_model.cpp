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
  model.drift_ = fixed_point(parts_per_million);
  return model;
}

ClockModel ClockModel::undisturbed() const {
  static const SystemClocks calm;
  ClockModel model = *this;
  model.system_clocks_ = &calm;
  return model;
}

std::int64_t ClockModel::tolerance() const {
  const Steps steps = gauge_->recent();
  const std::int64_t step = span(0, std::max<std::int64_t>(steps.device, 1));
  return std::max(resolution_, step + step / 64 + 1) + steps.host;
}

bool ClockModel::inexcusable(std::int64_t error, int steps, const Stamp& a, const Stamp& b) const {
  return error - steps * tolerance() > allowance(a, b);
}

}  // namespace clwitness
