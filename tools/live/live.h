#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/base/terminal.h"
#include "tools/live/probe/probe_report.h"
#include "tools/live/reproducer/reproducer.h"

// The two subcommands that run work on a live driver.
namespace clwitness::live {

struct LiveOptions {
  DeviceChoice devices;
  std::filesystem::path output;  // where traces are kept; empty to discard them
  Nanoseconds duration = 0;      // the least for a probe, the most for a replay
  Nanoseconds timeout = 0;
  KnownFaults known;
  ReproducerRequest reproducer;

  std::filesystem::path work_directory() const {
    return output.empty() ? std::filesystem::temp_directory_path() : output;
  }
};

// What became of a finding of the replayed trace.
struct Recurrence {
  enum class Status : std::uint8_t { kNotTested, kGone, kCameBack };

  Finding finding;
  Status status = Status::kNotTested;
};

struct Replayed {
  std::uint64_t commands = 0;  // in the trace
  std::vector<Recurrence> findings;
};

struct LiveResult {
  std::vector<Experiment> experiments;
  RunVerdict verdict;
  std::vector<ProbeReport> probed;  // of a probe, for each experiment
  std::optional<Replayed> replayed;
  Reproducer reproducer;
};

// By default on every device.
LiveResult probe(const LiveOptions& options);

// By default on the device of the recorded name, or else on the first.
LiveResult replay(const std::string& trace, const LiveOptions& options);

// What `check` prints about the new traces, and then what only a live run knows.
std::string live_output(const LiveResult& result, bool as_json, const Palette& paint);

}  // namespace clwitness::live
