#pragma once

#include <array>

#include "tools/findings/finding.h"
#include "tools/table/intervals.h"

namespace clwitness {

// Stated errors of estimates are this many standard deviations, and so hold 99 times in 100.
inline constexpr double kEstimateDeviations = 2.6;

// How long one untimed command took, judging by timed ones like it. In nanoseconds.
struct Estimate {
  double duration = 0;
  double error = 0;     // of that mean, and so the same way for all that share it
  double variance = 0;  // of single commands about it

  Estimate scaled(double factor) const {
    return {duration * factor, error * factor, variance * factor * factor};
  }
};

// What can be believed of how long one command took. Never holds a discredited number.
struct Timing {
  enum class Basis : std::uint8_t {
    kUnknown,    // no duration at all
    kMeasured,   // END - START
    kCorrected,  // END - START, times the factor of a known wrong unit
    kHostBound,  // at most this long: its window
    kIsolated,   // it ran alone: the host's time, less the cost of a launch
  };
  enum class Progress : std::uint8_t {
    kFailed,      // refused, cancelled, or on no known queue
    kUnfinished,  // the host never saw it end. It counts in no total
    kFinished,
  };
  // What a calibration says of END - START.
  enum class Support : std::uint8_t {
    kNone,
    kCalibrated,  // the driver timed known work rightly, and the waits for this kind agree
    kDisputed,    // they all leave clearly more time unexplained than that work did
  };

  const Shape* shape = nullptr;
  Progress progress = Progress::kFailed;
  Basis basis = Basis::kUnknown;
  Support support = Support::kNone;
  // The gravest finding that covers it spoils END - START. If so, that is never `duration`, unless
  // corrected.
  bool wrong = false;
  bool first_launch = false;
  bool timed_as_batch = false;  // the driver gave a whole batch one START and END
  // Another kernel ran in the same wait of the host, which so cannot tell whose time is whose.
  bool shares_window = false;

  std::int64_t duration = 0;
  std::int64_t duration_error = 0;   // either way: the clock's tick, or the launch cost's spread
  std::optional<double> cost_error;  // of `timing_cost`, if a calibration measured that
  // The driver's END - START in nanoseconds, believed or not. Only to be shown.
  std::optional<std::int64_t> reported;

  // By the host's clock alone: it ran inside `window`, and for at least `at_least`.
  Interval window;
  std::int64_t at_least = 0;

  // The gravest finding against the driver that covers this command, if any.
  const Finding* finding = nullptr;

  std::int64_t timing_cost = 0;  // the part of `duration` that an untimed command does not pay
  std::uint64_t count = 1;       // more only for commands that were only counted
  // With a duration: the commands that it stands for, itself among them, in a mean or a quantile.
  double weight = 1;
  std::optional<Estimate> estimate;  // for one that --budget or --sample left untimed

  bool finished() const { return progress == Progress::kFinished; }
  bool has_duration() const { return basis != Basis::kUnknown && basis != Basis::kHostBound; }
  // A marker or barrier does no work, whatever its counters span.
  bool works() const { return shape->command_class != CommandClass::kSync; }
};

// When one command's counters say that things happened.
struct Placement {
  // On the host's clock; kNoTime where a counter is missing or discredited. All are moved by one
  // offset, so differences between them are the driver's own. When the trace has no host times at
  // all, 0 is the device's first reading.
  std::array<HostTime, kCounterCount> at = {kNoTime, kNoTime, kNoTime, kNoTime, kNoTime};
  std::int64_t alignment_error = 0;  // of that offset

  Interval execution() const { return {at[kStart], at[kEnd]}; }
};

// "measured", "host-bound". Empty for an unknown one.
constexpr std::string_view basis_name(Timing::Basis basis) {
  constexpr std::string_view kNames[] = {"", "measured", "corrected", "host-bound", "isolated"};
  return kNames[static_cast<std::size_t>(basis)];
}

}  // namespace clwitness
