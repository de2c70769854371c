#pragma once

#include "tools/timing/readings.h"
#include "tools/timing/total.h"

namespace clwitness {

// What the counters that the program read are worth. Later states are worse.
enum class ReadingsState : std::uint8_t { kNone, kConfirmed, kCalibrated, kUnconfirmed, kWrong };

std::string_view state_name(ReadingsState state);

// A total, and the same without first launches, whose windows may hold a compiler's time.
struct TotalAndWarm {
  Total all;
  Total warm;

  TotalAndWarm& operator+=(const TotalAndWarm& other);
};

// The program's clGetEventProfilingInfo calls on the commands of one row. Counts are of commands.
struct Reads {
  std::uint64_t commands = 0;   // of which it read any counter
  std::uint64_t durations = 0;  // of which it read both START and END
  std::uint64_t repaired = 0;   // of which --repair changed a value
  std::uint64_t failed = 0;     // of which it asked in vain

  std::uint64_t wrong = 0;       // of which it was given a value that a finding covers
  std::string rule;              // of that finding
  bool wrong_durations = false;  // END - START is among what is wrong
  // The rule which shows that it read QUEUED or SUBMIT from another clock than its durations.
  std::string two_clocks;

  TotalAndWarm given;  // of the commands whose END it read, as it will have computed them

  ReadingsState state() const;
  Reads& operator+=(const Reads& other);
};

// All commands of one kind.
struct DurationRow {
  CommandKind kind;  // its device is an index into those of the verdict that holds the row
  TotalAndWarm total;
  Reads reads;
  // For a kernel that shared windows with others: the total of them all, and how many they are.
  Total group;
  std::uint32_t group_size = 0;
  bool out_of_order = false;  // some ran on such a queue

  // Adds the same row of another process.
  DurationRow& operator+=(const DurationRow& other);
};

// Enqueue calls of one kind that the driver refused, or commands that it ended with an error.
struct Refusal {
  std::string what;  // a CommandKind::phrase
  std::string error;
  std::uint64_t count = 0;
};

// Whether a program that read these counters of a covered command surely got a wrong time.
bool misleads(CounterMask read, const Coverage& cover);

// By CommandKind::id.
std::vector<DurationRow> duration_rows(const Readings& readings, std::span<const Finding> findings);

std::vector<Refusal> refusals(const Table& table);

}  // namespace clwitness
