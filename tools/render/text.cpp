#include "tools/base/text.h"

#include <algorithm>
#include <utility>

#include "tools/render/render.h"
#include "tools/render/table_text.h"

namespace clwitness {
namespace {

constexpr std::size_t kScreenLines = 40;
constexpr std::size_t kScreenItems = 3;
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

std::string opening_text(const Document& document, std::size_t max_notes, const Palette& paint) {
  std::string text;
  if (!document.title.empty()) text = paint(Style::kBold, printable(document.title)) + "\n";
  for (const Lead& lead : document.leads) {
    std::string lines = paragraph(lead.text);
    if (lines.empty()) continue;
    lines.pop_back();
    text += toned(lines, lead.tone, paint) + "\n";
  }
  const std::size_t notes = std::min(document.notes.size(), max_notes);
  for (std::size_t i = 0; i < notes; ++i) text += bullet(document.notes[i]);
  if (notes < document.notes.size()) {
    text += bullet("And " + counted(document.notes.size() - notes, "more note") + ".");
  }
  return text;
}

// "  Heading    value", with the value wrapped beside the heading.
std::string facts_text(const ReportRow& facts) {
  std::size_t width = 0;
  for (const Field& field : facts.fields) width = std::max(width, field.heading.size());
  std::string text;
  for (const Field& field : facts.fields) {
    if (field.heading.empty() || field.shown().empty()) continue;
    std::string lines = field.unbroken
                            ? std::string(width + 4, ' ') + printable(field.shown()) + "\n"
                            : paragraph(field.shown(), width + 4);
    text += lines.replace(2, field.heading.size(), field.heading);
  }
  return text;
}

std::string screen_tables(const Document& document, std::size_t rows, const Palette& paint) {
  std::string text;
  for (const Section& section : document.sections) {
    std::string lead = "\n";
    std::size_t items = 0;
    for (const Answer& answer : section.answers) {
      if (answer.prominence == Prominence::kHeadline) lead += paragraph(answer.text);
      if (answer.prominence == Prominence::kItem && ++items <= kScreenItems)
        lead += bullet(answer.text);
    }
    if (items > kScreenItems)
      lead += bullet("And " + grouped(items - kScreenItems) + " more, under --all.");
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
  for (const Section& section : document.sections) {
    for (const Answer& answer : section.answers) {
      if (answer.prominence == prominence) found.push_back(bullet(answer.text));
    }
  }
  return found;
}

}  // namespace

std::string first_screen_text(const Document& document, const Palette& paint) {
  constexpr std::size_t kScreenNotes = 4;
  const std::string opening = opening_text(document, kScreenNotes, paint);
  const std::string closing = document.more.empty() ? "" : paint(Style::kDim, document.more) + "\n";
  std::string remarks = "\n";
  for (const std::string& warning : bullets(document, Prominence::kWarning)) remarks += warning;

  std::string tables;
  const auto length = [&] { return line_count(opening + tables + remarks + closing); };
  for (std::size_t rows = kMostScreenRows; rows >= kFewestScreenRows; --rows) {
    tables = screen_tables(document, rows, paint);
    if (length() + (rows > kMostScreenRows / 2 ? kHintLines : 0) <= kScreenLines) break;
  }
  for (const std::string& hint : bullets(document, Prominence::kHint)) {
    if (length() + line_count(hint) <= kScreenLines) remarks += hint;
  }
  return opening + tables + remarks + closing;
}

std::string document_text(const Document& document, std::size_t max_rows, const Palette& paint) {
  std::string text = opening_text(document, document.notes.size(), paint);
  for (const Section& section : document.sections) {
    const bool headed = !section.question.empty();
    std::string body = facts_text(section.facts);
    for (const Answer& answer : section.answers) {
      const bool listed = headed || answer.prominence != Prominence::kHeadline;
      body += listed ? bullet(answer.text) : paragraph(answer.text);
    }
    for (const Listing& table : section.tables) {
      if (!table.in_text && max_rows > 0) continue;
      const std::string lines = table_text(table, table.shown_columns(), max_rows, paint);
      if (lines.empty()) continue;
      if (!body.empty()) body += "\n";
      if (!table.title.empty()) body += "  " + paint(Style::kBold, printable(table.title)) + "\n";
      body += lines;
      if (!table.note.empty()) body += paint(Style::kDim, paragraph(table.note, 2));
    }
    if (body.empty()) continue;
    if (!text.empty()) text += "\n";
    if (headed)
      text += paint(Style::kBold, toned(printable(section.question), section.tone, paint)) + "\n";
    text += body;
  }
  return text;
}

}  // namespace clwitness
