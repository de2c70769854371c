#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/import/layouts.h"
#include "tools/import/row.h"
#include "tools/import/row_index.h"
#include "tools/trace/trace_writer.h"

namespace clwitness {

// Turns rows into records, and declares each device and queue before its first row.
class TableTraceBuilder {
 public:
  explicit TableTraceBuilder(const std::filesystem::path& trace) : writer_(trace) {}

  void add(const Row& row);
  // `layout` is null for a table with our own titles.
  void commit(const std::string& table_name, const Layout* layout, bool order_unknown);

  std::uint64_t rows() const { return rows_; }
  std::vector<std::string> device_labels() const;
  std::vector<std::string> queue_labels() const;

 private:
  struct KnownDevice {
    std::uint32_t id;
    std::uint64_t line;
    Row::Number resolution;
  };
  struct KnownQueue {
    std::uint32_t id;
    bool in_order;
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
  RowIndex index_;
  std::map<std::string, KnownDevice> devices_;
  std::map<std::pair<std::uint32_t, std::string>, KnownQueue> queues_;  // by device and label
};

}  // namespace clwitness
