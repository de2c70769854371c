#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tools/base/distribution.h"

// The report as sentences and tables, which the text, JSON and HTML forms all render. Text here may
// come from the traced program: each renderer makes it safe in its own way.
namespace clwitness {

enum class Unit : std::uint8_t {
  kText,
  kName,  // of a kernel or function: readers see it shortened
  kCount,
  kNanoseconds,
  kBytes,
  kBytesPerSecond,
  kShare,      // a fraction of 1
  kHistogram,  // only drawn on the page
};

struct Field {
  std::string_view key;      // in JSON
  std::string_view heading;  // empty for a field that only JSON has
  Unit unit = Unit::kText;
  std::variant<std::monostate, std::int64_t, double, std::string, std::vector<std::uint64_t>> value;
  // "<=", ">=" or "~" before a number that is no measurement. Another field says the same in words.
  std::string_view mark;

  bool withheld = false;  // from readers, whom it would mislead; JSON has it
  std::string note;       // the page shows it when pointed at

  bool is_numeric() const { return unit != Unit::kText && unit != Unit::kName; }
  // For a reader; empty when there is no value.
  std::string shown() const;
};

inline constexpr std::string_view kAtMost = "<=";
inline constexpr std::string_view kAtLeast = ">=";
inline constexpr std::string_view kAbout = "~";

struct ReportRow {
  std::vector<Field> fields;
  // What the row adds up, with the same fields. Readers see them only if there are several.
  std::vector<ReportRow> parts;

  std::size_t shown_parts() const { return parts.size() > 1 ? parts.size() : 0; }

  // Empty text is no value.
  ReportRow& text(std::string_view key, std::string_view heading, std::string value);
  ReportRow& name(std::string_view key, std::string_view heading, const std::string& value);
  ReportRow& share(std::string_view key, std::string_view heading, std::optional<double> value);
  ReportRow& histogram(std::string_view key, std::string_view heading, const Distribution& values);
  // These two apply to the field just added.
  ReportRow& note(std::string text);
  ReportRow& withhold_if(bool misleading);
  ReportRow& number(std::string_view key, std::string_view heading, Unit unit,
                    std::optional<double> value, std::string_view mark = "");
  ReportRow& count(std::string_view key, std::string_view heading, std::optional<double> value) {
    return number(key, heading, Unit::kCount, value);
  }
  ReportRow& time(std::string_view key, std::string_view heading, std::optional<double> value,
                  std::string_view mark = "") {
    return number(key, heading, Unit::kNanoseconds, value, mark);
  }
};

// Every row has the same fields in the same order.
struct Listing {
  std::string_view key;
  std::string title;
  std::string note;
  std::vector<ReportRow> rows;
  bool in_text = true;  // false for detail that would crowd a terminal
  bool ranked = false;  // the last rows matter least
  // The keys of the columns on the first screen; empty for a table that is not on it.
  std::vector<std::string_view> first_screen;

  ReportRow& add_row() { return rows.emplace_back(); }
  // By a numeric field, with the rows that lack a value last. Sorts their parts too.
  void sort_descending(std::string_view field_key);
  // A column is shown if any of its rows gives it a heading.
  std::string_view heading(std::size_t column) const;
  // The fields that have a heading and, in some row, a value.
  std::vector<std::size_t> shown_columns() const;
};

// Whether an answer is on the first screen of the text form.
enum class Prominence : std::uint8_t {
  kHeadline,  // above its section's tables
  kWarning,   // always
  kHint,      // if there is room
  kDetail,    // never
};

struct Answer {
  std::string_view topic;  // a permanent name for this kind of statement
  std::string text;        // names stand between backticks
  Prominence prominence = Prominence::kDetail;
};

struct Section {
  std::string_view key;
  std::string_view question;
  std::vector<Answer> answers;
  std::vector<Listing> tables;

  // Gives the sentence its capital letter.
  void say(std::string_view topic, std::string text, Prominence prominence = Prominence::kDetail);
};

using Document = std::vector<Section>;

// "4.19 MB".
std::string bytes_text(double bytes);

// "45%", "<1%".
std::string share_text(double part, double whole = 1);

}  // namespace clwitness
