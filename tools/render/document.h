#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tools/base/distribution.h"

// What a view has to say, as sentences and tables, which render.h turns into text, JSON or a page.
// Text here may come from the traced program: each renderer makes it safe in its own way.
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
  kProse,      // a phrase, with names between backticks
  kSize,       // a work size: "1024x768", and a list in JSON
  kRatio,
};

// The colour of a word that judges.
enum class Tone : std::uint8_t { kPlain, kGood, kWarn, kBad };

// JSON has the ends of the interval under the field's key with "_low" and "_high" appended.
struct Ratio {
  double value = 1;
  std::optional<double> low;
  std::optional<double> high;

  auto operator<=>(const Ratio&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Nanoseconds into the run, for a page that has a timeline.
struct TimelinePlace {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct Field {
  std::string_view key;      // in JSON; empty for a field that only readers see
  std::string_view heading;  // empty for a field that only JSON has
  Unit unit = Unit::kText;
  std::variant<std::monostate, std::int64_t, double, std::string, std::vector<std::uint64_t>, bool,
               Ratio>
      value;
  // "<=", ">=" or "~" before a number that is no measurement. Another field says the same in words.
  std::string_view mark;

  bool unbroken = false;  // a path, which must stay on one line to be copied
  bool withheld = false;  // from readers, whom it would mislead; JSON has it
  std::string note;       // the page shows it when pointed at
  Tone tone = Tone::kPlain;

  bool is_numeric() const {
    return unit != Unit::kText && unit != Unit::kName && unit != Unit::kProse;
  }
  // For a reader; empty when there is no value.
  std::string shown() const;
};

inline constexpr std::string_view kAtMost = "<=";
inline constexpr std::string_view kAtLeast = ">=";
inline constexpr std::string_view kAbout = "~";

// A part of the bar that the page draws at the end of a row.
struct BarPiece {
  std::string label;
  double nanoseconds = 0;
  std::string_view colour;  // a variable of assets/page.css, such as "host"
};

struct ReportRow {
  std::vector<Field> fields;
  // What the row adds up, with the same fields. Readers see them only if there are several.
  std::vector<ReportRow> parts;
  std::vector<BarPiece> pieces;

  std::size_t shown_parts() const { return parts.size() > 1 ? parts.size() : 0; }

  // Empty text is no value.
  ReportRow& text(std::string_view key, std::string_view heading, std::string value);
  ReportRow& path(std::string_view key, std::string_view heading, const std::string& value);
  ReportRow& name(std::string_view key, std::string_view heading, const std::string& value);
  ReportRow& share(std::string_view key, std::string_view heading, std::optional<double> value);
  ReportRow& histogram(std::string_view key, std::string_view heading, const Distribution& values);
  ReportRow& prose(std::string_view key, std::string_view heading, std::string value);
  ReportRow& flag(std::string_view key, std::string_view heading, std::optional<bool> value);
  // An empty size is no value.
  ReportRow& size(std::string_view key, std::string_view heading, std::vector<std::uint64_t> value);
  // The page draws the interval, on one axis for the whole column.
  ReportRow& ratio(std::string_view key, std::string_view heading, std::optional<Ratio> value);
  ReportRow& bar(std::string label, double nanoseconds, std::string_view colour = "host");
  // These three apply to the field just added.
  ReportRow& tone(Tone value);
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
  bool stacked = false;  // the page also draws the rows' bars end to end, as parts of one whole
  double tolerance = 0;  // the page shades ratios this near to 1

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
  kItem,      // in a list under that, of which the first few are shown
  kWarning,   // always
  kHint,      // if there is room
  kDetail,    // never
};

struct Answer {
  std::string_view topic;  // a permanent name for this kind of statement
  std::string text;        // names stand between backticks
  Prominence prominence = Prominence::kDetail;
  std::optional<TimelinePlace> place;
};

// A test case, which only JUnit shows.
struct TestCase {
  enum class Result : std::uint8_t { kPassed, kFailed, kSkipped };

  std::string_view name;
  Result result = Result::kPassed;
  std::string message;
  std::string details;  // of a failure
};

struct Section {
  // In JSON, of an object with `answers`, each table and each fact. With no key, the tables and
  // facts stand at the top level, and the answers are only for readers.
  std::string_view key;
  std::string question;
  std::vector<Answer> answers;
  std::vector<Listing> tables;
  ReportRow facts;           // single values; readers see those with a heading, one on a line
  std::string_view name;     // a word or two, for the page's menu
  Tone tone = Tone::kPlain;  // of the question, where that judges
  std::string suite;         // the name of `tests`
  std::vector<TestCase> tests;

  // Gives the sentence its capital letter.
  void say(std::string_view topic, std::string text, Prominence prominence = Prominence::kDetail);
};

// An answer that comes before all else. Text shows only `text`, in the colour of `tone`.
struct Lead {
  std::string label;  // "The driver"
  std::string state;  // "faulty"
  std::string text;
  Tone tone = Tone::kPlain;
};

// JSON has only the sections.
struct Document {
  std::string title;
  std::vector<Section> sections;
  std::string about;  // under the page's title: where and when
  std::vector<Lead> leads;
  std::vector<std::string> notes;  // caveats
  std::string more;                // the last line of the first screen: how to see the rest
};

template <typename Number>
std::optional<double> only_if(bool known, Number value) {
  return known ? std::optional(static_cast<double>(value)) : std::nullopt;
}

// "4.19 MB".
std::string bytes_text(double bytes);

// "45%", "<1%".
std::string share_text(double part, double whole = 1);

// "a, b, c and 4 more".
std::string first_few(std::vector<std::string> words, std::size_t named = 3);

}  // namespace clwitness
