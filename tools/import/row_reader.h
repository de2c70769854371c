#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/import/header.h"
#include "tools/import/line_reader.h"
#include "tools/import/row.h"

namespace clwitness {

// Streams the commands of a timing table. What cannot be read with certainty is a TableError.
class RowReader {
 public:
  explicit RowReader(const std::filesystem::path& file);

  const TableHeader& header() const { return header_; }

  // False at the end. Until then, an ambiguity that a later row might settle is not reported.
  bool next(Row& row);

 private:
  bool read_cells();
  bool is_decoration() const;
  void check_shape() const;
  void check_last_cell(const Row& row) const;

  std::string_view cell(Column column) const;
  Row::Number number(Column column);
  CommandType command_type() const;
  std::optional<bool> truth(Column column) const;
  std::vector<std::uint64_t> wait_list() const;
  TableError bad_cell(Column column, std::string_view cause) const;

  LineReader lines_;
  TableHeader header_;
  std::uint64_t line_ = 0;  // on which the row began
  std::string text_;
  std::vector<std::string> cells_;
  // Marks that some cell proved to separate thousands, and the first cell in doubt for each mark.
  std::set<char> group_marks_;
  std::map<char, TableError> doubts_;
};

}  // namespace clwitness
