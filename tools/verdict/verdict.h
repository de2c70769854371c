#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tools/findings/device_verdict.h"
#include "tools/model/trace_info.h"
#include "tools/timing/duration_rows.h"

namespace clwitness {

// The answer to "can I trust the numbers that my program read?".
struct ProgramReadings {
  ReadingsState state = ReadingsState::kNone;
  // A few sentences, which lead every output. Kernel names in it have been made printable.
  std::string message;
};

// The verdict on one file. `devices` runs parallel to info.devices.
struct FileVerdict {
  TraceInfo info;
  std::vector<DeviceVerdict> devices;
  std::vector<Finding> findings;
  std::vector<DurationRow> durations;
  std::vector<Refusal> refusals;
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
  bool live = false;               // some file is still being written
  bool damaged = false;            // some file failed its checksums
  std::uint32_t sample = 1;        // CLWITNESS_SAMPLE, if any file was sampled
  std::vector<std::string> notes;  // caveats, and the processes that differ from the rest

  std::vector<DurationRow> durations;  // longest first
  std::vector<Refusal> refusals;
  ProgramReadings program_readings;
  bool from_tables = false;  // every file was imported
  bool serialized = false;   // in some file
  bool repaired = false;     // likewise
  bool partial = false;      // a budget or a ring left commands out
  std::vector<std::string> other_layers;
};

// Whether a run had a fair chance to show a fault of these counters on these types of command.
bool could_show_fault(const DeviceVerdict& device, std::span<const CommandType> types,
                      std::span<const Counter> counters);

// Who is to blame for a finding. A SYCL runtime stands between the program and the driver.
enum class Origin : std::uint8_t { kDriver, kRuntime, kDriverOrRuntime, kProgram };

Origin origin_of(const Finding& finding, const RunVerdict& run);

}  // namespace clwitness
