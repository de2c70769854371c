#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/model/command.h"

namespace clwitness {

struct Process {
  enum class Source : std::uint8_t { kUnknown, kLayer, kShim, kTable };

  Source source = Source::kUnknown;
  std::uint32_t pid = 0;
  std::string program;
  std::string host;
  std::optional<std::uint32_t> rank;
  std::uint32_t sample = 1;
  std::string system;
  std::string loader;
  std::uint64_t host_origin = 0;  // the host clock's reading at HostTime 0
};

struct Device {
  std::string name;
  std::string vendor;
  std::string version;  // "OpenCL 3.0 CUDA"
  std::string driver;
  std::string platform;
  std::string platform_version;
  std::uint64_t type = 0;  // CL_DEVICE_TYPE
  std::optional<std::uint64_t> resolution;

  bool operator==(const Device&) const = default;
};

struct CommandCounts {
  std::uint64_t timed = 0;
  std::uint64_t untimed = 0;
  std::uint64_t failed = 0;
  std::uint64_t pending = 0;
  std::uint64_t lost = 0;

  std::uint64_t enqueued() const { return timed + untimed + failed + pending + lost; }
  void add(Outcome outcome) {
    static constexpr std::uint64_t CommandCounts::*kByOutcome[] = {
        &CommandCounts::timed, &CommandCounts::untimed, &CommandCounts::failed,
        &CommandCounts::pending, &CommandCounts::lost};
    ++(this->*kByOutcome[static_cast<std::size_t>(outcome)]);
  }
  CommandCounts& operator+=(const CommandCounts& other);
};

// A call that had not returned when the trace ended.
struct OpenCall {
  std::string function;
  std::uint32_t thread = 0;
  HostTime entered = 0;
};

// How whole a trace is.
struct Integrity {
  enum class Ending : std::uint8_t { kUnfinished, kClosed, kSizeLimit, kWriteFailed };

  Ending ending = Ending::kUnfinished;
  int error_number = 0;  // behind kWriteFailed
  bool cut = false;
  std::uint64_t damaged_parts = 0;  // left out of the replay
  std::uint64_t first_damage = 0;   // a byte offset
  std::uint64_t unknown_records = 0;

  bool whole() const { return ending == Ending::kClosed && !cut && damaged_parts == 0; }
};

// All that one trace file says besides its commands and calls.
struct TraceInfo {
  std::string path;
  Process process;
  std::vector<Device> devices;
  std::map<std::uint32_t, std::string> queue_labels;  // of an imported table, by Queue::id
  std::map<std::uint32_t, std::string> thread_names;
  std::vector<OpenCall> open_calls;
  CommandCounts commands;
  Integrity integrity;
  HostTime end = 0;  // the latest host time in the file
};

// Sentences on what the trace lacks: sampling, an early end, damage, calls that never returned.
std::vector<std::string> caveats(const TraceInfo& info);

}  // namespace clwitness
