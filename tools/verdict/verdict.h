#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/clock/clock_description.h"
#include "tools/model/trace_info.h"
#include "tools/verdict/durations.h"
#include "tools/verdict/finding.h"

namespace clwitness {

enum class Verdict : std::uint8_t { kClean, kInconclusive, kSuspect, kFaulty };

std::string_view verdict_name(Verdict verdict);

// How far one counter of one command type can be trusted.
struct Trust {
  enum class State : std::uint8_t { kNoEvidence, kGood, kSuspect, kBad };

  State state = State::kNoEvidence;
  std::uint64_t checked = 0;  // readings
  std::uint64_t wrong = 0;    // of those, how many a finding covers
  // When kGood: the typical room that the host's window left around the driver's account. An error
  // larger than this, towards a longer command, would have been caught.
  std::int64_t margin_ns = 0;
  std::string rule;  // when kSuspect or kBad
};

using TrustTable = std::map<CommandType, std::array<Trust, kCounterCount>>;

struct DeviceVerdict {
  Device device;
  Verdict verdict = Verdict::kInconclusive;
  // The host windows were close enough to clear the device, were there no findings.
  bool enough_evidence = false;
  CommandCounts commands;
  bool profiling_asked = false;   // by the program, on some queue
  bool profiling_forced = false;  // by the layer, on some queue
  TrustTable trust;
  ClockDescription clock;  // the kernels', if there are any
  std::vector<ClockDescription> other_clocks;
  std::vector<std::string> notes;  // what could not be checked, and why
  // Of a SYCL device in a RunVerdict: the index of the OpenCL device that it runs on.
  std::optional<std::size_t> beneath;

  // The clock that stamps this counter of this command type.
  const ClockDescription& clock_of(CommandType type, Counter counter = kStart) const {
    for (const ClockDescription& other : other_clocks) {
      if (has(other.counters, counter) && std::ranges::count(other.types, type) > 0) return other;
    }
    return clock;
  }
};

// The verdict on one file. `devices` runs parallel to info.devices.
struct FileVerdict {
  TraceInfo info;
  std::vector<DeviceVerdict> devices;
  std::vector<Finding> findings;
  std::vector<DurationRow> durations;
};

// The verdict on any number of files. Devices are merged by driver; each shows the clock of one
// file, since clocks of different files are never compared.
struct RunVerdict {
  Verdict verdict = Verdict::kInconclusive;
  std::uint64_t files = 0;
  std::vector<std::string> programs;
  CommandCounts commands;
  std::vector<DeviceVerdict> devices;
  std::vector<Finding> findings;   // gravest first
  bool complete = true;            // every file was closed normally and is intact
  bool damaged = false;            // some file failed its checksums
  std::uint32_t sample = 1;        // CLWITNESS_SAMPLE, if any file was sampled
  std::vector<std::string> notes;  // caveats, and the processes that differ from the rest

  std::vector<DurationRow> durations;  // longest first
  ProgramReadings program_readings;
  bool from_tables = false;  // every file was imported
  bool serialized = false;   // in some file
  bool repaired = false;     // likewise
  bool partial = false;      // a budget or a ring left commands out
  std::vector<std::string> other_layers;
};

// By the gravest finding that is not ignored.
Verdict verdict_on(std::span<const Finding> findings, bool enough_evidence);

// Whether a run had a fair chance to show a fault of these counters on these types of command.
bool could_show_fault(const DeviceVerdict& device, std::span<const CommandType> types,
                      std::span<const Counter> counters);

// Who is to blame for a finding. A SYCL runtime stands between the program and the driver.
enum class Origin : std::uint8_t { kDriver, kRuntime, kDriverOrRuntime, kProgram };

Origin origin_of(const Finding& finding, const RunVerdict& run);

}  // namespace clwitness
