#include "tools/import/cells.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <cctype>

namespace clwitness {
namespace {

// Also true of a formula that is already guarded, so that guarding can be undone exactly.
bool needs_formula_guard(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' ");
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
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

std::string plain_line(std::string_view line) {
  std::string plain;
  for (line = trimmed(line); !line.empty();) {
    const std::size_t blank = line.starts_with("\xc2\xa0")                      ? 2
                              : line.starts_with(' ') || line.starts_with('\t') ? 1
                                                                                : 0;
    if (line.starts_with("\x1b[")) {
      line.remove_prefix(std::min(line.find_first_not_of("0123456789;", 2), line.size() - 1) + 1);
      continue;
    }
    if (blank == 0 || !plain.ends_with(' ')) plain += blank == 0 ? line.front() : ' ';
    line.remove_prefix(std::max<std::size_t>(blank, 1));
  }
  return plain;
}

// CSV libraries refuse or misread text behind a closing quote, which people do type.
bool split_cells(std::string_view row, char separator, std::vector<std::string>& cells) {
  namespace x3 = boost::spirit::x3;
  using x3::standard::char_;
  const auto extend = [&](auto& match) { cells.back() += x3::_attr(match); };
  const auto finish = [&](auto& match) {
    const auto text = x3::_attr(match);
    cells.back() += trimmed({text.begin(), text.end()});
  };
  const auto begin = x3::eps[([&](auto& /*match*/) { cells.emplace_back(); })];
  const auto quoted = '"' >> *((~char_('"'))[extend] | ('"' >> char_('"')[extend])) >> '"';
  const auto cell =
      begin >> *x3::lit(' ') >> (quoted | !x3::lit('"')) >> x3::raw[*~char_(separator)][finish];

  cells.clear();
  if (separator == ' ') row = trimmed(row);
  auto rest = row.begin();
  return x3::parse(rest, row.end(), cell % separator >> x3::eoi);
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
