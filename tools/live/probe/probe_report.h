#pragma once

#include "tools/base/distribution.h"
#include "tools/live/experiment.h"

namespace clwitness::live {

// One of the things that people call launch latency, where it is a span between two counters.
struct LatencyDefinition {
  std::string_view key;
  std::string_view name;
  Counter from;
  Counter to;
};

inline constexpr std::array<LatencyDefinition, 4> kLatencyDefinitions = {{
    {"queued_to_start_ns", "START - QUEUED", kQueued, kStart},
    {"submit_to_start_ns", "START - SUBMIT", kSubmit, kStart},
    {"queued_to_end_ns", "END - QUEUED", kQueued, kEnd},
    {"start_to_end_ns", "END - START", kStart, kEnd},
}};

// The part of END - START during which a kernel, by its own clock, runs no instruction. Medians
// over short kernels, each launched on an idle device.
struct LaunchCost {
  std::string clock;           // that the kernel read
  std::uint64_t launches = 0;  // 0 when nothing was measured
  Nanoseconds duration = 0;    // END - START
  Nanoseconds cost = 0;
  // The kernel's clock and the counters share a timebase, so the cost can be split.
  bool split = false;
  Nanoseconds before_first_instruction = 0;
  Nanoseconds after_last_instruction = 0;
};

// A fault in how a driver runs commands, rather than in how it times them.
struct SchedulingFault {
  std::string_view id;
  std::string_view note;  // for the verdict
};

// What a probe learnt of one device, besides its verdict.
struct ProbeReport {
  // Of the empty kernel on an idle device. A span is empty if its counters cannot be believed.
  Distribution round_trips;  // from the enqueue call until the wait returned, by the host
  std::array<Distribution, kLatencyDefinitions.size()> latencies;

  Distribution holds;  // how long each handshake showed its kernel to be running
  LaunchCost launch_cost;
  std::vector<SchedulingFault> scheduling_faults;
};

bool has_kernel_clock(const LiveDevice& device);

// These two run jobs of their own on the experiment's device.
LaunchCost measure_launch_cost(Experiment& experiment, Runner& runner);
std::vector<SchedulingFault> find_scheduling_faults(Experiment& experiment, Runner& runner);

}  // namespace clwitness::live
