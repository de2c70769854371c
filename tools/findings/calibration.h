#pragma once

#include <map>
#include <set>
#include <string>

#include "tools/model/command_type.h"

namespace clwitness {

// Unexplained time below this share of a command's is past what a calibration resolves.
inline constexpr double kCalibratedShare = 0.03;

// The type of the known work that stands for commands of this type.
inline CommandType trial_type(CommandType type) {
  return class_of(type) == CommandClass::kKernel && type != kNativeKernel ? kNdRangeKernel : type;
}

// What a test of the driver with known work showed. In nanoseconds.
struct Calibration {
  // What one more empty kernel costs in a stream, when nobody times it.
  double launch_cost = 0;
  // A kernel's END - START less what it costs in such a stream: launched alone, and straight after
  // another. Negative where a launch costs more than END - START covers, as on CPUs.
  double timing_cost = 0;
  double streamed_timing_cost = 0;
  double cost_error = 0;  // of those, either way

  // The time that known work left unexplained: between two timed kernels of a stream; in the wait
  // for one kernel, by the kernel's length; and for each byte of a transfer.
  double stream_gap = 0;
  std::map<double, double> round_trips;
  std::map<CommandType, double> staging;
  // What a byte of a large transfer costs the host at best, with pinned memory.
  std::map<CommandType, double> byte_cost;

  // The types that it timed rightly, at every length, on queues that are in order or not.
  std::set<std::pair<CommandType, bool>> right;
  std::string unresolved;  // what it could not resolve, as the end of a sentence

  bool has_costs() const { return launch_cost > 0; }
  // After a wait of this length. A thread that has slept for longer takes longer to wake.
  double round_trip(double wait) const {
    if (round_trips.empty()) return 0;
    const auto above = round_trips.lower_bound(wait);
    return (above != round_trips.end() ? *above : *round_trips.rbegin()).second;
  }
};

}  // namespace clwitness
