#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include "tools/base/output_file.h"
#include "tools/import/row.h"

namespace clwitness {

// Empty text is unknown, like std::monostate.
using Cell = std::variant<std::monostate, std::uint64_t, bool, std::string_view,
                          std::span<const std::uint64_t>>;

struct Cells {
  std::array<Cell, kColumnNames.size()> values;

  Cell& operator[](CsvColumn column) { return values[static_cast<std::size_t>(column)]; }
};

// Writes a timing table in one syntax.
class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual void write(const Cells& cells) = 0;
  virtual void finish() {}
};

std::unique_ptr<RowSink> csv_sink(OutputFile& output);
std::unique_ptr<RowSink> json_lines_sink(OutputFile& output);

}  // namespace clwitness
