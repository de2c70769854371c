#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "tools/import/layouts.h"
#include "tools/import/row.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {

// Turns rows into the records of a trace.
class TableTraceBuilder {
 public:
  explicit TableTraceBuilder(const std::filesystem::path& trace) : writer_(trace) {}

  void add(const Row& row);
  // Adds to the provenance's notes what the rows as a whole show.
  void commit(const std::string& table_name, Provenance& provenance);

 private:
  struct KnownDevice {
    std::uint32_t id;
    std::uint64_t line;  // which gave the resolution
    Row::Number resolution;
  };
  struct KnownQueue {
    std::uint32_t id;
    bool in_order;
    Row::Number last_queued;
  };

  void check_host_span(const Row& row);
  void link(const Row& row, v1::TableRow& out);
  std::uint32_t device_id(const Row& row);
  std::uint32_t queue_id(const Row& row);

  TraceWriter writer_;
  v1::Record row_record_;
  std::uint64_t rows_ = 0;
  std::uint64_t earliest_ = UINT64_MAX;
  std::uint64_t latest_ = 0;
  std::uint64_t first_backward_line_ = 0;  // where QUEUED first fell
  std::unordered_map<std::uint64_t, std::uint64_t> rows_by_id_;
  std::map<std::string, KnownDevice> devices_;
  std::map<std::pair<std::uint32_t, std::string>, KnownQueue> queues_;  // by device and label
};

}  // namespace clwitness
