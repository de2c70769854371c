#pragma once

#include "tools/base/distribution.h"
#include "tools/live/plan/plan.h"
#include "tools/verdict/verdict.h"

namespace clwitness::live {

// One of the things that people call launch latency, where it is a span between two counters.
struct LatencyDefinition {
  std::string_view key;
  Counter from;
  Counter to;
};

inline constexpr std::array<LatencyDefinition, 4> kLatencyDefinitions = {{
    {"queued_to_start_ns", kQueued, kStart},
    {"submit_to_start_ns", kSubmit, kStart},
    {"queued_to_end_ns", kQueued, kEnd},
    {"start_to_end_ns", kStart, kEnd},
}};

// What the probe's trace shows besides its verdict.
struct ProbeFigures {
  // Of the empty kernel on an idle device. A span is empty if its counters cannot be believed.
  Distribution round_trips;  // from the enqueue call until the wait returned, by the host
  std::array<Distribution, kLatencyDefinitions.size()> latencies;

  Distribution holds;  // how long each handshake showed its kernel to be running

  bool believes_durations() const { return !latencies.back().empty(); }
};

// Reads the checked file again.
ProbeFigures probe_figures(const FileVerdict& file);

}  // namespace clwitness::live
