#include "tools/report/present/report_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/report/present/sections.h"
#include "tools/verdict/verdict_text.h"

namespace clwitness {
namespace {

std::string bullet(std::string_view sentence) {
  // A control character, which printable text cannot hold, keeps each number with its unit.
  constexpr char kTie = '\x01';
  std::string text = printable(sentence);
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == ' ' && text[i - 1] >= '0' && text[i - 1] <= '9') text[i] = kTie;
  }
  std::string lines = wrapped(text, 4).replace(2, 1, "-");
  std::ranges::replace(lines, kTie, ' ');
  return lines;
}

std::string opening_text(const RunVerdict& run, const Palette& paint) {
  constexpr Style kStyles[] = {Style::kGreen, Style::kYellow, Style::kYellow, Style::kRed};
  std::string text = paint(Style::kBold, printable(run_title(run))) + "\n";
  text += paint(kStyles[static_cast<int>(run.verdict)], verdict_sentence(run)) + "\n";
  for (const std::string& note : run.notes) text += bullet(note);
  return text;
}

std::string table_text(const Table& table, std::size_t max_rows, const Palette& paint) {
  const std::vector<std::size_t> shown = table.shown_columns();
  if (shown.empty() || (!table.in_text && max_rows > 0)) return "";
  const bool cut = table.ranked && max_rows > 0 && table.rows.size() > max_rows;
  const std::size_t rows = cut ? max_rows : table.rows.size();
  std::vector<std::vector<std::string>> cells(rows + 1);
  std::string alignment;
  for (const std::size_t column : shown) {
    alignment += table.rows[0].fields[column].unit == Unit::kText ? 'l' : 'r';
    cells[0].push_back(paint(Style::kDim, table.heading(column)));
    for (std::size_t row = 0; row < rows; ++row) {
      cells[row + 1].push_back(table.rows[row].fields[column].shown());
    }
  }
  std::string text = "\n" + paint(Style::kBold, table.title) + "\n" + columns(cells, alignment, 2);
  if (cut) text += fmt::format("  and {} more (--rows 0)\n", grouped(table.rows.size() - rows));
  if (!table.note.empty()) text += paint(Style::kDim, wrapped(table.note, 2));
  return text;
}

}  // namespace

std::string report_text(const Report& report, std::size_t max_rows, const Palette& paint) {
  const Document document = document_of(report);
  std::string text = opening_text(report.verdict, paint);
  for (const Section& section : document) {
    if (section.answers.empty()) continue;
    text += "\n" + paint(Style::kBold, section.question) + "\n";
    for (const Answer& answer : section.answers) text += bullet(answer.text);
  }
  for (const Section& section : document) {
    for (const Table& table : section.tables) text += table_text(table, max_rows, paint);
  }
  if (report.verdict.findings.empty()) return text;
  RunVerdict findings = report.verdict;
  findings.notes.clear();  // they were said at the top
  return text + "\n" + verdict_text(findings, Detail::kBrief, paint);
}

}  // namespace clwitness
