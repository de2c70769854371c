#pragma once

#include <optional>
#include <string>

#include "tools/timing/timing.h"

namespace clwitness {

// What the driver's END - START is worth. Later states are worse.
enum class DurationState : std::uint8_t {
  kConfirmed,
  kCalibrated,
  kCorrected,
  kUnconfirmed,
  kWrong
};

std::string_view state_name(DurationState state);

// Why the host's clock does not confirm a total.
enum class Unconfirmed : std::uint8_t {
  kNone,
  kLoose,         // it explains too little of the host's wait
  kSharedWindow,  // other kernels ran in the same waits
  kPartlyTimed,   // some launches have no duration of their own
  kNoWork,        // markers and barriers, and maps that need not copy
  kNoHostTimes,
  kOverlap,  // it is more than the host waited
  kBatched,  // the driver timed whole batches
  kNotTimed,
};

// How long some commands took in all, and what that figure is worth. Every output takes its totals,
// bounds, percentages and states from here. The fields are sums, so those of files add up.
struct Total {
  std::uint64_t count = 0;       // that finished, recorded or only counted
  std::uint64_t unfinished = 0;  // beside those; they are in no other field

  // Of `count`: with a duration of their own; with a window in place of a discredited one; with no
  // window.
  std::uint64_t timed = 0;
  std::uint64_t bounded = 0;
  std::uint64_t unbounded = 0;
  std::uint64_t estimated = 0;  // left untimed by --budget or --sample, and like some that were not

  std::uint64_t wrong = 0;      // a finding spoils END - START, and no factor puts it right
  std::uint64_t corrected = 0;  // a factor does
  std::uint64_t isolated = 0;   // timed by the host
  std::uint64_t batched = 0;
  std::uint64_t without_work = 0;
  std::uint64_t unreported = 0;  // the driver gave no START and END, so `reported` leaves them out
  std::uint64_t calibrated = 0;  // these two are of `timed`, by Timing::support
  std::uint64_t disputed = 0;
  std::uint64_t costed = 0;  // of `timed`, with a known cost of timing
  std::string rule;          // of the finding behind `wrong`, or else behind `corrected`

  // Nanoseconds.
  double timed_time = 0;
  double bounded_time = 0;  // the windows of `bounded`
  double windows = 0;       // of all
  double at_least = 0;
  double timing_cost = 0;  // of `costed`, and its error
  double cost_error = 0;
  double shared_time = 0;  // the part of `timed_time` in shared windows
  double error = 0;        // of `timed_time`, either way
  Estimate estimate;       // the sums of those of `estimated`
  double reported = 0;     // the driver's own sum, believed or not

  Total& operator+=(const Total& other);

  // The one figure to show. Absent when nothing is known.
  std::optional<double> time() const;
  // Windows stand in for some durations, so time() is an upper bound.
  bool is_bound() const { return bounded > 0 || timed + estimated == 0; }
  // Some commands were not timed, so time() rests on others like them.
  bool is_estimate() const { return timed + estimated > 0 && timed + bounded < count; }
  // What not timing them may have cost time() in accuracy, either way.
  double estimate_error() const;

  // What the commands cost when nobody times them. Only for kernels, and with a calibration.
  std::optional<double> net() const;
  double net_error() const;

  // By the host's windows alone, whatever the driver said.
  std::optional<double> at_most() const;
  // How far time() can be from that bound, or be uncertain: 0.02 is 2%.
  std::optional<double> excess() const;
  Unconfirmed why_unconfirmed() const;
  bool is_calibrated() const { return timed > 0 && calibrated == timed && bounded + batched == 0; }
  DurationState state() const;
};

// Adds up the commands of one table. Its bound is exact when they come queue by queue (see
// Timings::for_each_by_queue), and otherwise only looser.
class Tally {
 public:
  void add(const Timing& timing);

  const Total& total() const { return total_; }

 private:
  Total total_;
  // An in-order queue runs one command at a time, so its windows count once where they overlap.
  std::uint32_t queue_ = 0;
  RunningUnion windows_;
  RunningUnion bounds_;
};

}  // namespace clwitness
