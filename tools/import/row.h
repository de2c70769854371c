#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tools/import/csv_columns.h"
#include "tools/model/command_type.h"
#include "tools/model/times.h"

namespace clwitness {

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

// Why a file cannot be imported, and after a semicolon what to do. The message lacks the file's
// name.
class TableError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  // Rows are numbered as an editor numbers lines.
  TableError(std::uint64_t line, const std::string& cause)
      : std::runtime_error("row " + std::to_string(line) + ": " + cause) {}
};

}  // namespace clwitness
