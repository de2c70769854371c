#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tools/import/header.h"
#include "tools/import/line_reader.h"
#include "tools/import/row.h"

namespace clwitness {

// Streams the commands of a timing table. What cannot be read with certainty is a TableError.
class TableReader {
 public:
  // `lines` has just given the header.
  TableReader(LineReader& lines, TableHeader header) : lines_(lines), header_(std::move(header)) {}

  const TableHeader& header() const { return header_; }
  // What was read otherwise than its title says, or may have been misread.
  std::vector<std::string> notes() const;
  // The rows are a Level Zero list's, and the table does not say whether that ran in order.
  bool has_unordered_list() const { return level_zero_ && !header_.place(CsvColumn::kInOrder); }

  // False at the end. Until then, an ambiguity that a later row might settle is not reported.
  bool next(Row& row);

 private:
  bool read_cells();
  bool is_decoration() const;
  void check_shape() const;
  void reconsider_queue_column();
  void describe(Row& row);
  void check_last_cell(const Row& row) const;

  std::string_view cell(CsvColumn column) const;
  Row::Number number(CsvColumn column);
  CommandType command_type() const;
  std::optional<bool> truth(CsvColumn column) const;
  std::vector<std::uint64_t> wait_list() const;
  TableError bad_cell(CsvColumn column, std::string_view cause) const;

  LineReader& lines_;
  TableHeader header_;
  std::uint64_t line_ = 0;  // on which the row began
  std::uint64_t rows_ = 0;
  std::uint64_t backward_rows_ = 0;  // whose end is below their start
  bool queue_holds_counter_ = false;
  bool level_zero_ = false;
  std::string text_;
  std::vector<std::string> cells_;
  // Marks that some cell proved to separate thousands, and the first cell in doubt for each mark.
  std::set<char> group_marks_;
  std::map<char, TableError> doubts_;
};

}  // namespace clwitness
