#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/model/command.h"

namespace clwitness {

enum class Api : std::uint8_t { kOpenCl, kSycl };

constexpr std::string_view api_name(Api api) { return api == Api::kSycl ? "sycl" : "opencl"; }

// What an imported file can support. Queue::order_unknown says the rest.
struct TableTraits {
  std::string layout;          // empty for a table with a header
  bool converted = false;      // its tool moved the counters onto the host's clock
  std::uint64_t rounding = 0;  // of its values, in nanoseconds
};

struct Process {
  enum class Source : std::uint8_t {
    kUnknown,
    kLayer,
    kShim,
    kTable,
    kReplacement,
    kInterposer,
    kSubscriber,
  };

  Source source = Source::kUnknown;
  std::uint32_t pid = 0;
  std::string program;
  std::string host;
  std::optional<std::uint32_t> rank;
  std::uint32_t sample = 1;
  std::string system;
  std::uint64_t host_origin = 0;  // the host clock's reading at HostTime 0
  std::string host_clock = "CLOCK_MONOTONIC_RAW";
  std::uint64_t host_tick = 0;  // a host time may be early by this much
  std::vector<std::string> other_layers;
  std::optional<double> budget;  // in percent
  bool serialized = false;
  bool repaired = false;
  TableTraits table;

  bool imported() const { return source == Source::kTable; }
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
  Api api = Api::kOpenCl;
  std::string backend;  // of a SYCL device: "opencl", "level_zero"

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

struct Region {
  std::string name;
  RegionId parent = 0;

  auto operator<=>(const Region&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Where the program made an enqueue call. Any part may be unknown.
struct CallSite {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  std::string module;  // for machine code: the executable or library, and the address in it
  std::uint64_t address = 0;

  auto operator<=>(const CallSite&) const = default;  // NOLINT(modernize-use-nullptr)
};

// How whole a trace is.
struct Integrity {
  enum class Ending : std::uint8_t { kUnfinished, kClosed, kSizeLimit, kWriteFailed };

  Ending ending = Ending::kUnfinished;
  int error_number = 0;  // behind kWriteFailed
  bool live = false;     // its process is still running
  bool cut = false;
  std::uint64_t damaged_parts = 0;  // left out by the reader
  std::uint64_t first_damage = 0;   // a byte offset
  std::uint64_t unknown_records = 0;
  bool ring = false;
  std::uint64_t overwritten = 0;  // commands that a ring no longer holds; they count as lost
  bool devices_left_out = false;  // past the reader's limit

  bool whole() const { return ending == Ending::kClosed && !cut && damaged_parts == 0; }
};

// All that one trace file says besides its commands and calls.
struct TraceInfo {
  std::string path;
  Process process;
  std::vector<Device> devices;
  std::map<std::uint32_t, std::uint32_t> device_beneath;  // the OpenCL device of a SYCL one
  std::map<std::uint32_t, std::string> queue_labels;      // of an imported table, by Queue::id
  std::map<std::uint32_t, std::string> thread_names;
  std::vector<Region> regions = {{}};
  std::vector<CallSite> call_sites = {{}};
  std::vector<OpenCall> open_calls;
  CommandCounts commands;        // inner ones aside
  std::uint64_t skipped = 0;     // of the untimed commands, those that were only counted
  bool profile_refuted = false;  // so --repair fell back on host timing
  bool flush_supplied = false;   // by --serialize or --repair, to a program that polls without one
  Integrity integrity;
  HostTime begin = 0;  // of what the file holds whole; later than 0 only in a ring
  HostTime end = 0;    // the latest host time in the file
};

// The names of a region and of those around it, outermost first: "step/solve".
std::string region_path(const TraceInfo& info, RegionId region);

// Sentences on what the trace lacks: sampling, an early end, damage, calls that never returned.
std::vector<std::string> caveats(const TraceInfo& info);

}  // namespace clwitness
