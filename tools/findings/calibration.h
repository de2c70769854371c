#pragma once

#include <map>
#include <set>
#include <string>

#include "tools/model/command_type.h"

namespace clwitness {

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

  // The types that it timed rightly, at every length, on queues that are in order or not.
  std::set<std::pair<CommandType, bool>> right;
  std::string doubt;  // what it could not resolve, as a sentence

  bool has_costs() const { return launch_cost > 0; }
};

}  // namespace clwitness
