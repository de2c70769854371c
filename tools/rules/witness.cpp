#include "tools/rules/witness.h"

#include <fmt/core.h>

#include "tools/base/text.h"

namespace clwitness {

WitnessStamp witness_stamp(const Stamp& stamp) {
  WitnessStamp shown{.thread = stamp.thread,
                     .counter = stamp.counter,
                     .reading = {.value = stamp.value, .state = Reading::State::kValue},
                     .earliest = stamp.earliest,
                     .latest = stamp.latest};
  if (stamp.label != nullptr) {
    shown.command = stamp.command;
    shown.type = stamp.label->type;
    shown.name = stamp.label->name;
  }
  return shown;
}

std::string stamp_text(const Stamp& stamp) {
  if (stamp.label == nullptr) return "the device's timer";
  return fmt::format("{} of command {}", counter_name(stamp.counter), stamp.command);
}

std::string exact_duration_text(std::int64_t nanoseconds) {
  const auto size = static_cast<std::uint64_t>(nanoseconds);
  const std::string exact = nanoseconds < 0 ? "-" + grouped(-size) : grouped(size);
  if (nanoseconds > -1000 && nanoseconds < 1000) return exact + " ns";
  return fmt::format("{} ns ({})", exact, duration_text(static_cast<double>(nanoseconds)));
}

Witness span_witness(const Conflict& conflict, const ClockModel& clock) {
  // Told in the order in which the host saw the two, when it saw any.
  const bool too_short = conflict.second.latest < conflict.first.earliest ||
                         device_gap(conflict.first.value, conflict.second.value) <= 0;
  const Stamp& from = too_short ? conflict.second : conflict.first;
  const Stamp& to = too_short ? conflict.first : conflict.second;

  Witness witness{.stamps = {witness_stamp(from), witness_stamp(to)},
                  .device_ns = device_gap(from.value, to.value)};
  if (is_known(to.earliest) && is_known(from.latest))
    witness.host_min_ns = to.earliest - from.latest;
  if (is_known(to.latest) && is_known(from.earliest))
    witness.host_max_ns = to.latest - from.earliest;

  const std::string corrected =
      clock.scale() == 1 ? ""
                         : fmt::format(", or {} once the unit is corrected",
                                       exact_duration_text(clock.span(from.value, to.value)));
  witness.argument =
      fmt::format("From {} to {} the driver counts {}{}; the host saw at {} {}.", stamp_text(from),
                  stamp_text(to), exact_duration_text(*witness.device_ns), corrected,
                  too_short ? "least" : "most",
                  exact_duration_text(too_short ? *witness.host_min_ns : *witness.host_max_ns));
  return witness;
}

Witness order_witness(const Stamp& earlier, const Stamp& later, std::string_view reason) {
  return {.argument = fmt::format("{} is {} before {}, although {}.", stamp_text(later),
                                  exact_duration_text(device_gap(later.value, earlier.value)),
                                  stamp_text(earlier), reason),
          .stamps = {witness_stamp(earlier), witness_stamp(later)},
          .device_ns = device_gap(earlier.value, later.value),
          .host_min_ns = 0};
}

}  // namespace clwitness
