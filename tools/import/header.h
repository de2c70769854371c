#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tools/import/layouts.h"
#include "tools/import/line_reader.h"
#include "tools/import/row.h"

namespace clwitness {

// What a table's header row says.
struct TableHeader {
  const Layout* layout = nullptr;  // when the titles are another tool's
  char separator = ',';
  std::vector<std::string> cells;
  // The number of cells up to the last one with a name.
  std::size_t width = 0;
  // Where each column is.
  std::array<std::optional<std::size_t>, kColumnNames.size()> places;
  std::vector<std::string> unknown_names;

  std::optional<std::size_t>& place(CsvColumn column) {
    return places[static_cast<std::size_t>(column)];
  }
  const std::optional<std::size_t>& place(CsvColumn column) const {
    return places[static_cast<std::size_t>(column)];
  }
  // Written by `clwitness export`, whose host times need no vetting.
  bool exported() const { return place(CsvColumn::kBasis) && place(CsvColumn::kOutcome); }
};

// Reads up to the first row that names `start` and `end`, or has a layout's titles. Without one,
// `near_miss` may say what is wrong with a row that looks like a header.
std::optional<TableHeader> find_header(LineReader& lines, std::optional<TableError>& near_miss);

// Reads the rows below that header. What cannot be read with certainty is a TableError.
Provenance read_table(LineReader& lines, TableHeader header, const RowConsumer& consume);

}  // namespace clwitness
