#include "tools/render/table_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "tools/base/text.h"

namespace clwitness {
namespace {

struct TextLine {
  const ReportRow* row = nullptr;
  bool is_part = false;
};

// Parts get the lines that whole rows leave over, and at least half.
std::vector<TextLine> choose_lines(const Listing& table, std::size_t max_lines,
                                   std::size_t& left_out) {
  std::size_t part_lines = max_lines - std::min(table.rows.size(), (max_lines + 1) / 2);
  std::vector<TextLine> lines;
  for (const ReportRow& row : table.rows) {
    const std::size_t parts = row.shown_parts();
    left_out += 1 + parts;
    if (lines.size() == max_lines) continue;
    lines.push_back({&row});
    const std::size_t fitting = std::min({parts, part_lines, max_lines - lines.size()});
    for (std::size_t part = 0; part < fitting; ++part) lines.push_back({&row.parts[part], true});
    part_lines -= fitting;
  }
  left_out -= lines.size();
  return lines;
}

}  // namespace

std::string toned(const std::string& text, Tone tone, const Palette& paint) {
  constexpr Style kStyles[] = {Style::kBold, Style::kGreen, Style::kYellow, Style::kRed};
  return tone == Tone::kPlain || text.empty() ? text : paint(kStyles[static_cast<int>(tone)], text);
}

std::string table_text(const Listing& table, std::vector<std::size_t> shown, std::size_t max_lines,
                       const Palette& paint) {
  constexpr std::size_t kEveryLine = std::numeric_limits<std::size_t>::max() / 2;
  std::size_t left_out = 0;
  const std::vector<TextLine> lines =
      choose_lines(table, table.ranked && max_lines > 0 ? max_lines : kEveryLine, left_out);
  std::erase_if(shown, [&](std::size_t column) {
    return std::ranges::all_of(
        lines, [&](const TextLine& line) { return line.row->fields[column].shown().empty(); });
  });
  if (shown.empty()) return "";

  std::vector<std::vector<std::string>> cells(1);
  std::string alignment;
  for (const std::size_t column : shown) {
    alignment += table.rows[0].fields[column].is_numeric() ? 'r' : 'l';
    cells[0].push_back(paint(Style::kDim, table.heading(column)));
  }
  for (const auto& [row, is_part] : lines) {
    std::vector<std::string>& line = cells.emplace_back();
    for (const std::size_t column : shown) {
      const Field& field = row->fields[column];
      line.push_back((is_part && field.unit == Unit::kName ? "  " : "") +
                     toned(field.shown(), field.tone, paint));
    }
  }
  std::string text = columns(cells, alignment, 2);
  if (left_out == 0) return text;
  return text + fmt::format("  and {} (--rows 0)\n", counted(left_out, "more row"));
}

}  // namespace clwitness
