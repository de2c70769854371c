#include "tools/import/cells.h"

#include <algorithm>
#include <cctype>

namespace clwitness {
namespace {

// Also true of a formula that is already guarded, so that guarding can be undone exactly.
bool needs_formula_guard(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' ");
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
}

// Moves the quoted text at the front of `row` into `cell`. False when the quote is not closed.
bool take_quoted(std::string_view& row, std::string& cell) {
  while (true) {
    const std::size_t close = row.find('"', 1);
    if (close == std::string_view::npos) return false;
    cell += row.substr(1, close - 1);
    row.remove_prefix(close + 1);
    if (!row.starts_with('"')) return true;
    cell += '"';
  }
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto plain = [](char c) { return c > ' ' && c < 0x7f; };
  for (std::size_t before = 0; before != text.size();) {
    if (text.empty() || (plain(text.front()) && plain(text.back()))) break;
    before = text.size();
    for (const std::string_view blank : {" ", "\t", "\xc2\xa0", "\xef\xbb\xbf"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string folded(std::string_view text) {
  std::string letters;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

bool split_cells(std::string_view row, char separator, std::vector<std::string>& cells) {
  cells.clear();
  if (separator == ' ') row = trimmed(row);
  while (true) {
    std::string& cell = cells.emplace_back();
    while (row.starts_with(' ')) row.remove_prefix(1);
    if (row.starts_with('"') && !take_quoted(row, cell)) return false;
    const std::size_t end = row.find(separator);
    cell += trimmed(row.substr(0, end));
    if (end == std::string_view::npos) return true;
    row.remove_prefix(end + 1);
  }
}

void append_text_cell(std::string& row, std::string_view text) {
  // Semicolons and tabs too, since a spreadsheet may split on them and find a formula behind.
  const auto special = [](char c) { return (c & 0xff) < ' ' || c == ',' || c == ';' || c == '"'; };
  const bool quoted = std::ranges::any_of(text, special) || trimmed(text) != text;
  if (quoted) row += '"';
  if (needs_formula_guard(text)) row += '\'';
  for (const char c : text) row.append(c == '"' ? 2 : 1, c);
  if (quoted) row += '"';
}

std::string_view without_formula_guard(std::string_view cell) {
  return cell.starts_with('\'') && needs_formula_guard(cell) ? cell.substr(1) : cell;
}

}  // namespace clwitness
