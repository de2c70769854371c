#include "tools/clock/offset_history.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tools/clock/clock_model.h"

namespace clwitness {

void JumpSummary::add(const JumpSummary& more) {
  if (more.count == 0) return;
  total_size = std::min(total_size + more.total_size, std::int64_t{1} << 61);
  if (count == 0 || more.largest.excess > largest.excess) largest = more.largest;
  count += more.count;
}

const Jump* OffsetHistory::jump_between(HostTime from, HostTime to) const {
  const auto next =
      std::ranges::partition_point(jumps, [from](const Jump& jump) { return jump.to < from; });
  return next != jumps.end() && (!is_known(to) || next->from <= to) ? &*next : nullptr;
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
              2 * clock.tick()};
}

std::string wrap_name(const JumpSize& size, const ClockModel& clock) {
  const double amount = std::abs(static_cast<double>(size.estimate));
  const auto error = static_cast<double>(size.error);
  if (error > amount / 16) return "";
  for (int bits = 24; bits <= 56; ++bits) {
    if (std::abs(amount - std::ldexp(clock.scale(), bits)) <= error) {
      return fmt::format("2^{}", bits);
    }
  }
  // A fractional tick is advertised rounded, so only the widths in use are told from chance.
  for (const int bits : {32, 36}) {
    const double period = std::ldexp(static_cast<double>(clock.resolution()), bits);
    if (clock.resolution() > 1 && std::abs(amount - period) <= error + period / 100) {
      return fmt::format("2^{} ticks", bits);
    }
  }
  return "";
}

}  // namespace clwitness
