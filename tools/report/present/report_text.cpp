#include "tools/report/present/report_text.h"

#include <algorithm>
#include <utility>

#include "tools/base/text.h"
#include "tools/render/table_text.h"
#include "tools/report/present/sections.h"
#include "tools/verdict/verdict_text.h"

namespace clwitness {
namespace {

constexpr std::size_t kScreenLines = 40;
constexpr std::size_t kMostScreenRows = 12;
constexpr std::size_t kFewestScreenRows = 2;
// What tables leave free for hints, if they can.
constexpr std::size_t kHintLines = 4;

std::size_t line_count(std::string_view text) { return std::ranges::count(text, '\n'); }

std::string paragraph(std::string_view sentence, std::size_t indent = 0) {
  // A control character, which printable text cannot hold, keeps each number with its unit.
  constexpr char kTie = '\x01';
  std::string text = printable(sentence);
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == ' ' && text[i - 1] >= '0' && text[i - 1] <= '9') text[i] = kTie;
  }
  std::string lines = wrapped(text, indent);
  std::ranges::replace(lines, kTie, ' ');
  return lines;
}

std::string bullet(std::string_view sentence) { return paragraph(sentence, 4).replace(2, 1, "-"); }

std::string opening_text(const RunVerdict& run, std::size_t max_notes, const Palette& paint) {
  constexpr Style kStyles[] = {Style::kGreen, Style::kYellow, Style::kYellow, Style::kRed};
  std::string text = paint(Style::kBold, printable(run_title(run))) + "\n";
  text += program_text(run, paint);
  std::string verdict = paragraph(verdict_sentence(run));
  verdict.pop_back();
  text += paint(kStyles[static_cast<int>(run.verdict)], verdict) + "\n";
  const std::size_t notes = std::min(run.notes.size(), max_notes);
  for (std::size_t i = 0; i < notes; ++i) text += bullet(run.notes[i]);
  if (notes < run.notes.size()) {
    text += bullet("And " + counted(run.notes.size() - notes, "more note") + ".");
  }
  return text;
}

std::string screen_tables(const Document& document, std::size_t rows, const Palette& paint) {
  std::string text;
  for (const Section& section : document) {
    std::string lead = "\n";
    for (const Answer& answer : section.answers) {
      if (answer.prominence == Prominence::kHeadline) lead += paragraph(answer.text);
    }
    for (const Listing& table : section.tables) {
      std::vector<std::size_t> shown = table.shown_columns();
      std::erase_if(shown, [&](std::size_t column) {
        return std::ranges::count(table.first_screen, table.rows[0].fields[column].key) == 0;
      });
      const std::string lines = table_text(table, shown, rows, paint);
      if (!lines.empty()) text += std::exchange(lead, "\n") + lines;
    }
    if (lead.size() > 1) text += lead;
  }
  return text;
}

std::vector<std::string> bullets(const Document& document, Prominence prominence) {
  std::vector<std::string> found;
  for (const Section& section : document) {
    for (const Answer& answer : section.answers) {
      if (answer.prominence == prominence) found.push_back(bullet(answer.text));
    }
  }
  return found;
}

}  // namespace

std::string first_screen_text(const Report& report, const Palette& paint) {
  constexpr std::size_t kScreenNotes = 4;
  const Document document = document_of(report);
  const std::string opening = opening_text(report.verdict, kScreenNotes, paint);
  const std::string closing =
      paint(Style::kDim, "More: --all, or -o report.html for a page with a timeline.") + "\n";
  std::string remarks = "\n";
  for (const std::string& warning : bullets(document, Prominence::kWarning)) remarks += warning;

  std::string tables;
  const auto length = [&] { return line_count(opening + tables + remarks + closing); };
  for (std::size_t rows = kMostScreenRows; rows >= kFewestScreenRows; --rows) {
    tables = screen_tables(document, rows, paint);
    if (length() + (rows > kMostScreenRows / 2 ? kHintLines : 0) <= kScreenLines) break;
  }
  std::vector<std::string> hints = bullets(document, Prominence::kHint);
  std::vector<std::string> advice;
  for (const Finding& finding : report.verdict.findings) {
    if (finding.level != Level::kAdvice) continue;
    advice.push_back(bullet(finding.message + " (" + finding.rule + ")"));
  }
  hints.insert(hints.begin(), advice.begin(), advice.end());
  for (const std::string& hint : hints) {
    if (length() + line_count(hint) <= kScreenLines) remarks += hint;
  }
  return opening + tables + remarks + closing;
}

std::string full_text(const Report& report, std::size_t max_rows, const Palette& paint) {
  std::string text = opening_text(report.verdict, report.verdict.notes.size(), paint);
  for (const Section& section : document_of(report)) {
    if (section.answers.empty()) continue;
    text += "\n" + paint(Style::kBold, section.question) + "\n";
    for (const Answer& answer : section.answers) text += bullet(answer.text);
    for (const Listing& table : section.tables) {
      const std::string lines = table_text(table, table.shown_columns(), max_rows, paint);
      if (lines.empty() || (!table.in_text && max_rows > 0)) continue;
      text += "\n  " + paint(Style::kBold, table.title) + "\n" + lines;
      if (!table.note.empty()) text += paint(Style::kDim, wrapped(table.note, 2));
    }
  }
  if (report.verdict.findings.empty()) return text;
  RunVerdict findings = report.verdict;
  findings.notes.clear();  // they were said at the top
  return text + "\n" + driver_text(findings, Detail::kBrief, paint);
}

}  // namespace clwitness
