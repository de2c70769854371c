#pragma once

#include <string>
#include <string_view>
#include <vector>

// The syntax of a table's cells, in both directions.
namespace clwitness {

// Without the white space, no-break spaces and byte-order marks at either end.
std::string_view trimmed(std::string_view text);

// Only the ASCII letters and digits, in lower case: "Host enter" and "hostEnter" agree.
std::string folded(std::string_view text);

// As its tool wrote it, before a terminal coloured it or a web page changed its spaces.
std::string plain_line(std::string_view line);

// Splits a row as RFC 4180 does, and trims what is not quoted. A space as `separator` stands for
// any run of blanks. Returns false when the row ends inside quotes, so that it needs another line.
bool split_cells(std::string_view row, char separator, std::vector<std::string>& cells);

// Appends `text` as a comma-separated cell. What a spreadsheet would run as a formula is led by
// an apostrophe, which without_formula_guard() takes off again.
void append_text_cell(std::string& row, std::string_view text);

std::string_view without_formula_guard(std::string_view cell);

}  // namespace clwitness
