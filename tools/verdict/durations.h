#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/model/command_type.h"

namespace clwitness {

// What the driver's END - START is worth. Later states are worse.
enum class DurationState : std::uint8_t { kConfirmed, kCorrected, kUnconfirmed, kWrong };

// What the counters that the program read are worth. Later states are worse.
enum class ReadingsState : std::uint8_t { kNone, kConfirmed, kUnconfirmed, kWrong };

std::string_view state_name(DurationState state);
std::string_view state_name(ReadingsState state);

// Durations are confirmed when the truth can be longer by at most this share.
inline constexpr double kConfirmedExcess = 0.25;

// Why durations that nothing contradicts are not confirmed.
enum class Doubt : std::uint8_t {
  kNone,
  kLoose,        // they explain too little of the host's wait
  kPartlyTimed,  // some launches have no counters
  kNoWork,       // markers and barriers, or counters that give no duration
  kNoHostTimes,
  kOverlap,  // on an in-order queue, or with the ends of their host windows
  kShared,   // the driver timed whole batches
  kNotTimed,
};

// The host's evidence on a sum of durations.
struct Confirmation {
  Doubt doubt = Doubt::kNone;
  // How much longer the truth can be: 0.02 is 2%. Absent when nothing bounds it.
  std::optional<double> excess;
  // First launches were left out of `excess`, and would have raised it past kConfirmedExcess.
  bool first_launches_aside = false;

  // Keeps the weaker of the two.
  void merge(const Confirmation& other);
};

// The program's clGetEventProfilingInfo calls on the commands of one row. Counts are of commands.
struct Reads {
  std::uint64_t commands = 0;    // of which it read any counter
  std::uint64_t durations = 0;   // of which it read both START and END
  std::uint64_t wrong = 0;       // of which it was given a wrong value
  std::uint64_t repaired = 0;    // of which --repair changed a value
  std::string rule;              // of the finding behind `wrong`
  bool wrong_durations = false;  // END - START is among what is wrong
  Confirmation confirmation;     // of the values that it was given
  // The rule which shows that it read QUEUED or SUBMIT from another clock than its durations.
  std::string two_clocks;

  ReadingsState state() const;
  void merge(const Reads& other);
};

// All launches of one kernel name, or all commands of another type, on one device.
struct DurationRow {
  std::size_t device = 0;  // index into the devices of the verdict that holds the row
  CommandType type = 0;
  std::string name;         // the kernel's
  std::uint64_t count = 0;  // that were enqueued and did not fail
  std::uint64_t timed = 0;  // of those, how many `total_ns` adds up
  std::uint64_t wrong = 0;  // and how many durations the finding behind `rule` covers
  DurationState state = DurationState::kUnconfirmed;
  // The sum of END - START, in the right unit. Where those are of no use and --serialize timed the
  // commands on the host, the sum of its times instead.
  std::optional<std::int64_t> total_ns;
  bool total_from_host = false;
  std::int64_t host_error_ns = 0;  // of such a total, either way
  // Bounds on the true total of all `count` commands.
  std::optional<std::int64_t> at_most_ns;
  std::optional<std::int64_t> at_least_ns;
  Confirmation confirmation;
  std::string rule;  // of the finding that makes it wrong, or that gave the correction
  Reads reads;

  // Adds the same row of another process.
  void merge(const DurationRow& other);
};

// The answer to "can I trust the numbers that my program read?".
struct ProgramReadings {
  ReadingsState state = ReadingsState::kNone;
  // A few sentences, which lead every output. Kernel names in it have been made printable.
  std::string message;
};

}  // namespace clwitness
