#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tools/model/command_type.h"
#include "tools/model/times.h"

namespace clwitness {

// The columns of a timing table, in the order in which they are exported.
enum class CsvColumn : std::uint8_t {
  kDevice,
  kQueue,
  kCommand,
  kName,
  kResolution,
  kHostEnter,
  kHostReturn,
  kHostDone,
  kQueued,
  kSubmit,
  kStart,
  kEnd,
  kComplete,
  kInOrder,
  kBytes,
  kId,
  kWaitList,
  kClockDisturbed,
  // The rest are exported only, but for the two sizes.
  kDuration,
  kBasis,
  kFinding,
  kOutcome,
  kFunction,
  kProgram,
  kPid,
  kRank,
  kThread,
  kGlobalSize,
  kLocalSize,
  kRegion,
  kError,
  kCallSite,
  kProgramHash,
};

inline constexpr std::array kColumnNames = std::to_array<std::string_view>(
    {"device",      "queue",     "command",     "name",        "resolution", "host_enter",
     "host_return", "host_done", "queued",      "submit",      "start",      "end",
     "complete",    "in_order",  "bytes",       "id",          "wait_list",  "clock_disturbed",
     "duration",    "basis",     "finding",     "outcome",     "function",   "program",
     "pid",         "rank",      "thread",      "global_size", "local_size", "region",
     "error",       "call_site", "program_hash"});

constexpr std::string_view column_name(CsvColumn column) {
  return kColumnNames[static_cast<std::size_t>(column)];
}

constexpr CsvColumn column_of(Counter counter) {
  return static_cast<CsvColumn>(static_cast<int>(CsvColumn::kQueued) + counter);
}

// One command, as a table tells it.
struct Row {
  using Number = std::optional<std::uint64_t>;

  std::uint64_t line = 0;
  std::string device;
  std::string queue;
  CommandType type = 0;
  std::string name;
  Number resolution;
  Number host_enter;
  Number host_return;
  Number host_done;
  std::array<Number, kCounterCount> counters;
  std::optional<bool> in_order;
  Number bytes;
  std::vector<std::uint64_t> global_size;
  std::vector<std::uint64_t> local_size;
  Number id;
  std::vector<std::uint64_t> wait_list;  // values of `id`
};

// Counters in order and apart, unlike a placeholder's.
inline bool looks_timed(const Row& row) {
  const auto& [queued, submit, start, end, complete] = row.counters;
  return start && end && *start != 0 && *start < *end && queued.value_or(0) <= *start;
}

using RowConsumer = std::function<void(const Row&)>;

// Why a table cannot be imported. The message lacks the file's name.
class TableError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  // Rows are numbered as an editor numbers lines.
  TableError(std::uint64_t line, const std::string& cause)
      : std::runtime_error("row " + std::to_string(line) + ": " + cause) {}
};

}  // namespace clwitness
