#include "tools/clock/clock_course.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/clock/clock_model.h"

namespace clwitness {

const Jump* ClockCourse::jump_between(HostTime from, HostTime to) const {
  const auto next =
      std::ranges::partition_point(jumps, [from](const Jump& jump) { return jump.to < from; });
  if (next != jumps.end()) return !is_known(to) || next->from <= to ? &*next : nullptr;
  return lost_from ? &jumps.back() : nullptr;
}

JumpSize jump_size(const Conflict& conflict, const ClockModel& clock) {
  const bool in_order = conflict.first.command < conflict.second.command;
  const Stamp& earlier = in_order ? conflict.first : conflict.second;
  const Stamp& later = in_order ? conflict.second : conflict.first;
  if (!earlier.bounded() || !later.bounded()) {
    return {in_order ? conflict.excess : -conflict.excess, conflict.excess};
  }
  const std::int64_t host = (later.earliest + later.latest - earlier.earliest - earlier.latest) / 2;
  return {clock.span(earlier.value, later.value) - host,
          (earlier.width() + later.width()) / 2 + std::abs(host) / (1'000'000 / drift::kTypical) +
              2 * clock.tolerance()};
}

std::string wrap_name(const Conflict& conflict, const ClockModel& clock, std::uint64_t resolution) {
  const JumpSize size = jump_size(conflict, clock);
  const auto fall = static_cast<double>(-size.estimate);
  if (size.estimate >= 0 || static_cast<double>(size.error) > fall / 16) return "";
  const auto wraps_at = [&](int bits, double tick, double tick_error) {
    return std::abs(fall - std::ldexp(tick, bits)) <=
           static_cast<double>(size.error) + std::ldexp(tick_error, bits);
  };
  for (int bits = 24; bits <= 56; ++bits) {
    if (wraps_at(bits, clock.scale(), 0)) return fmt::format("2^{}", bits);
    // A fractional tick is advertised rounded.
    const auto tick = static_cast<double>(resolution);
    if (resolution > 1 && wraps_at(bits, tick, tick / 100)) return fmt::format("2^{} ticks", bits);
  }
  return "";
}

}  // namespace clwitness
