#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/model/command.h"

namespace clwitness {

enum class Level : std::uint8_t { kAdvice, kSuspect, kProven };

std::string_view level_name(Level level);

// One of the driver's numbers, with the host window in which its moment must lie.
struct WitnessStamp {
  std::optional<CommandId> command;  // absent for a reading of clGetDeviceAndHostTimer
  CommandType type = 0;
  std::string name;  // the kernel's
  std::uint32_t thread = 0;
  Counter counter = kQueued;
  Reading reading;
  HostTime earliest = kNoTime;
  HostTime latest = kNoTime;
};

// The few numbers that contradict each other.
struct Witness {
  // The subtraction, in words. Like Finding::message, it holds no text from the program.
  std::string argument;
  // When the argument compares a span, that span runs from the first stamp to the second.
  std::vector<WitnessStamp> stamps;
  std::optional<std::int64_t> device_ns;    // the span as the driver tells it
  std::optional<std::int64_t> host_min_ns;  // the least that the host allows
  std::optional<std::int64_t> host_max_ns;  // the most
  std::string file;
  std::uint64_t host_origin = 0;
};

inline constexpr std::size_t kListedCommands = 4096;

// One cause, however many commands it touched.
struct Finding {
  std::string rule;
  Level level = Level::kAdvice;
  std::size_t device = 0;  // index into the devices of the verdict that holds the finding
  std::uint64_t count = 0;
  std::vector<CommandType> command_types;
  std::vector<Counter> counters;
  std::string message;
  std::string remedy;
  Witness witness;
  // For a wrong unit: what to multiply by, and its name ("125/3") when it is a known factor.
  std::optional<double> factor;
  std::string factor_name;
  // Set by --ignore: shown, but left out of the verdict.
  bool ignored = false;
  // The commands touched, in order. From kListedCommands on, some may be missing. Only in a
  // FileVerdict.
  std::vector<CommandId> commands;
};

inline bool is_ignored_fault(const Finding& finding) {
  return finding.ignored && finding.level != Level::kAdvice;
}

}  // namespace clwitness
