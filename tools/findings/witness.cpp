#include "tools/findings/witness.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/base/text.h"

namespace clwitness {
namespace {

using Json = nlohmann::ordered_json;

// To the nanosecond, so that a reader can check the subtraction, unless it runs to days.
std::string exact_text(std::int64_t nanoseconds) {
  constexpr std::int64_t kDay = 86'400'000'000'000;
  const double size = std::abs(static_cast<double>(nanoseconds));
  const char* sign = nanoseconds < 0 ? "-" : "";
  if (size > 730 * kDay) return fmt::format("{}{:.0f} years", sign, size / kDay / 365.25);
  if (size > 2 * kDay) return fmt::format("{}{:.0f} days", sign, size / kDay);
  const std::string exact = fmt::format("{}{} ns", sign, grouped(std::abs(nanoseconds)));
  return size < 1e6 ? exact : fmt::format("{} ({})", exact, duration_text(nanoseconds));
}

std::string command_text(const WitnessStamp& stamp) {
  return stamp.command ? fmt::format("command {}", *stamp.command) : "a test command";
}

std::string stamp_text(const WitnessStamp& stamp) {
  if (!stamp.command && stamp.type == 0) return "the device's timer";
  return fmt::format("{} of {}", counter_name(stamp.counter), command_text(stamp));
}

std::string value_text(const WitnessStamp& stamp) {
  const DeviceTime value = stamp.reading.value;
  return value == ~DeviceTime{0} ? "all ones" : std::to_string(value);
}

Witness span_between(const WitnessStamp& from, const WitnessStamp& to) {
  Witness witness{.stamps = {from, to},
                  .device_ns = device_gap(from.reading.value, to.reading.value)};
  if (is_known(to.earliest) && is_known(from.latest)) {
    witness.host_min_ns = to.earliest - from.latest;
  }
  if (is_known(to.latest) && is_known(from.earliest)) {
    witness.host_max_ns = to.latest - from.earliest;
  }
  return witness;
}

// Told in the order in which the host saw the two, when it saw any.
Witness overrun(const WitnessStamp& first, const WitnessStamp& second, const Tolerance& tolerance) {
  const bool too_short =
      second.latest < first.earliest || device_gap(first.reading.value, second.reading.value) <= 0;
  Witness witness = too_short ? span_between(second, first) : span_between(first, second);
  const std::int64_t counts = *witness.device_ns;
  const std::optional<std::int64_t> bound = too_short ? witness.host_min_ns : witness.host_max_ns;
  witness.argument = fmt::format(
      "From {} to {} the driver counts {}{}. {}", stamp_text(witness.stamps[0]),
      stamp_text(witness.stamps[1]), exact_text(counts),
      tolerance.scale == 1
          ? ""
          : fmt::format(", or {} in the right unit",
                        duration_text(static_cast<double>(counts) * tolerance.scale)),
      !bound       ? "No host times show what passed."
      : *bound < 0 ? fmt::format("The host saw that it can be no less than {}.", exact_text(*bound))
                   : fmt::format("The host saw at {} {}.", too_short ? "least" : "most",
                                 exact_text(*bound)));
  return witness;
}

Witness tell(const MissingCounter& missing) {
  const Reading& reading = missing.counter.reading;
  return {.argument = fmt::format("The command was complete, but the query for {} {}.",
                                  stamp_text(missing.counter),
                                  reading.state == Reading::State::kFailed
                                      ? fmt::format("returned error {}", reading.error)
                                      : "returned CL_SUCCESS and wrote no value"),
          .stamps = {missing.counter}};
}

Witness tell(const RefusedProfiling& refused) {
  return {.argument = fmt::format(
              "Creating the queue returned error {} with the flag, and worked without it.",
              refused.error)};
}

Witness tell(const ChangedCounter& changed) {
  return {.argument = fmt::format("{} was {}, and then {}.", stamp_text(changed.first),
                                  value_text(changed.first), value_text(changed.second)),
          .stamps = {changed.first, changed.second}};
}

Witness tell(const WrongOrder& order) {
  constexpr std::string_view kReasons[] = {"", ", which is in its wait list",
                                           ", although a barrier lies between them",
                                           ", although it must wait for all earlier commands"};
  const auto& [earlier, later, reason, tolerance] = order;
  const std::string_view why = kReasons[static_cast<std::size_t>(reason)];
  const std::int64_t lead = device_gap(later.reading.value, earlier.reading.value);
  const bool blank = is_blank(earlier.reading.value) || is_blank(later.reading.value);
  return {.argument = blank ? fmt::format("{} is {}. It cannot come before {}{}: that is {}.",
                                          stamp_text(later), value_text(later), stamp_text(earlier),
                                          why, value_text(earlier))
                            : fmt::format("{} is {} before {}{}.", stamp_text(later),
                                          exact_text(lead), stamp_text(earlier), why),
          .stamps = {earlier, later},
          .device_ns = device_gap(earlier.reading.value, later.reading.value),
          .host_min_ns = 0};
}

Witness tell(const OutsideWindow& outside) {
  Witness witness = overrun(outside.first, outside.second, outside.tolerance);
  if (outside.after_user_event) {
    witness.argument += " The command had to wait until the host set a user event.";
  }
  return witness;
}

Witness tell(const FixedValue& fixed) {
  Witness witness = overrun(fixed.first, fixed.second, fixed.tolerance);
  const WitnessStamp& from = witness.stamps[0];
  const WitnessStamp& to = witness.stamps[1];
  if (*witness.device_ns == 0) {
    witness.argument = fmt::format(
        "{} and {} are both {}, but the host saw at least {} between them.", stamp_text(from),
        stamp_text(to), value_text(to), exact_text(witness.host_min_ns.value_or(0)));
  } else {
    const auto& [blank, other] =
        is_blank(from.reading.value) ? std::tie(from, to) : std::tie(to, from);
    witness.argument =
        fmt::format("{} is {}, but the clock stood far from that: {} is {}.", stamp_text(blank),
                    value_text(blank), stamp_text(other), value_text(other));
  }
  return witness;
}

Witness tell(const DurationBelowBound& duration) {
  Witness witness = span_between(duration.start, duration.end);
  witness.argument =
      fmt::format("END - START of {} is {}, but the host saw the kernel run for at least {}.",
                  command_text(duration.start),
                  duration_text(static_cast<double>(*witness.device_ns) * duration.tolerance.scale),
                  duration_text(witness.host_min_ns.value_or(0)));
  return witness;
}

Witness tell(const OverlappingWork& work) {
  return {.argument = fmt::format(
              "The durations of some commands in a row add up to {}, but they were over in {}.",
              duration_text(work.total_ns), duration_text(work.around_ns)),
          .stamps = work.stamps,
          .device_ns = work.total_ns,
          .host_max_ns = work.around_ns};
}

Witness tell(const UnexplainedWait& wait) {
  Witness witness = span_between(wait.start, wait.end);
  witness.argument = fmt::format("END - START of {} is {}, but the host waited {} for it.",
                                 command_text(wait.start), exact_text(*witness.device_ns),
                                 duration_text(wait.waited_ns));
  return witness;
}

Witness tell(const CloseMarkers& markers) {
  Witness witness = span_between(markers.first, markers.second);
  witness.argument =
      fmt::format("From {} to {} the driver counts {}. The work between them took {}.",
                  stamp_text(markers.first), stamp_text(markers.second),
                  exact_text(*witness.device_ns), duration_text(markers.work_ns));
  return witness;
}

Witness tell(const CoarseTick& tick) {
  return {.argument =
              fmt::format("Readings lie a whole number of {} apart.", exact_text(tick.observed_ns)),
          .device_ns = tick.observed_ns};
}

Json terms(const MissingCounter& /*missing*/) { return {{"kind", "missing-counter"}}; }
Json terms(const ChangedCounter& /*changed*/) { return {{"kind", "changed-counter"}}; }
Json terms(const FixedValue& /*fixed*/) { return {{"kind", "fixed-value"}}; }
Json terms(const DurationBelowBound& /*duration*/) { return {{"kind", "duration-below-bound"}}; }

Json terms(const RefusedProfiling& refused) {
  return {{"kind", "refused-profiling"}, {"error", refused.error}};
}

Json terms(const WrongOrder& order) {
  constexpr const char* kReasons[] = {"states", "wait-list", "barrier", "all-earlier"};
  return {{"kind", "wrong-order"}, {"reason", kReasons[static_cast<std::size_t>(order.reason)]}};
}

Json terms(const OutsideWindow& outside) {
  return {{"kind", "outside-window"}, {"after_user_event", outside.after_user_event}};
}

Json terms(const OverlappingWork& work) {
  return {{"kind", "overlapping-work"}, {"total_ns", work.total_ns}, {"around_ns", work.around_ns}};
}

Json terms(const UnexplainedWait& wait) {
  return {{"kind", "unexplained-wait"}, {"waited_ns", wait.waited_ns}};
}

Json terms(const CloseMarkers& markers) {
  return {{"kind", "close-markers"}, {"work_ns", markers.work_ns}};
}

Json terms(const CoarseTick& tick) {
  return {{"kind", "coarse-tick"},
          {"observed_ns", tick.observed_ns},
          {"advertised_ns", tick.advertised_ns}};
}

}  // namespace

Witness witness_of(const Contradiction& contradiction) {
  Witness witness = std::visit([](const auto& kind) { return tell(kind); }, contradiction);
  witness.contradiction = contradiction;
  return witness;
}

Json terms_json(const Contradiction& contradiction) {
  const auto with_tolerance = [](const auto& kind) {
    Json json = terms(kind);
    if constexpr (requires { kind.tolerance; }) {
      json["tolerance"] = {{"ns_per_count", kind.tolerance.scale},
                           {"drift_ppm", kind.tolerance.drift_ppm},
                           {"tick_ns", kind.tolerance.tick_ns},
                           {"disturbance_ns", kind.tolerance.disturbance_ns}};
    }
    return json;
  };
  return std::visit(with_tolerance, contradiction);
}

}  // namespace clwitness
