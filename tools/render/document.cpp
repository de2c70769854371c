#include "tools/render/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <utility>

#include "tools/base/distribution.h"
#include "tools/base/text.h"
#include "tools/model/kernel_name.h"

namespace clwitness {
namespace {

std::string number_text(std::int64_t number, Unit unit) {
  const auto value = static_cast<double>(number);
  if (unit == Unit::kNanoseconds) return duration_text(value);
  if (unit == Unit::kBytes) return bytes_text(value);
  if (unit == Unit::kBytesPerSecond) return bytes_text(value) + "/s";
  return grouped(number);
}

std::string ratio_figures(const Ratio& ratio) {
  // Enough digits to tell the ends of a narrow interval apart.
  const bool narrow = ratio.low && ratio.high && *ratio.high - *ratio.low < 0.02;
  const int decimals = narrow || ratio.value < 0.1 ? 3 : 2;
  std::string value = fmt::format("{:.{}f}", ratio.value, decimals);
  if (!ratio.low || !ratio.high) return value;
  return fmt::format("{} ({:.{}f} to {:.{}f})", value, *ratio.low, decimals, *ratio.high, decimals);
}

bool shows_value(const ReportRow& row, std::size_t column) {
  const Field& field = row.fields[column];
  if (!field.withheld && !std::holds_alternative<std::monostate>(field.value)) return true;
  return row.shown_parts() > 0 && std::ranges::any_of(row.parts, [column](const ReportRow& part) {
           return shows_value(part, column);
         });
}

template <typename Value>
ReportRow& add_field(ReportRow& row, Field field, std::optional<Value> value) {
  if (value) field.value = std::move(*value);
  row.fields.push_back(std::move(field));
  return row;
}

template <typename Sequence>
std::optional<Sequence> unless_empty(Sequence value) {
  return value.empty() ? std::nullopt : std::optional(std::move(value));
}

}  // namespace

std::string first_few(std::vector<std::string> words, std::size_t named) {
  if (words.size() > named + 1) {
    words[named] = grouped(words.size() - named) + " more";
    words.resize(named + 1);
  }
  return listed(words);
}

std::string bytes_text(double bytes) {
  const char* unit = "B";
  for (const char* next : {"kB", "MB", "GB", "TB", "PB", "EB"}) {
    if (bytes < 999.5) break;
    bytes /= 1000;
    unit = next;
  }
  const int decimals = *unit == 'B' || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", bytes, decimals, unit);
}

std::string share_text(double part, double whole) {
  const double percent = whole > 0 ? 100 * part / whole : 0;
  if (percent > 0 && percent < 1) return "<1%";
  if (percent > 99 && percent < 100) return ">99%";
  return fmt::format("{:.0f}%", percent);
}

std::string Field::shown() const {
  if (withheld) return "";
  if (const auto* text = std::get_if<std::string>(&value)) {
    return printable(unit == Unit::kName ? short_name(*text) : *text);
  }
  if (const auto* share = std::get_if<double>(&value)) return share_text(*share);
  if (const auto* ratio = std::get_if<Ratio>(&value)) return ratio_figures(*ratio);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  if (const auto* list = std::get_if<std::vector<std::uint64_t>>(&value)) {
    return unit == Unit::kSize ? fmt::format("{}", fmt::join(*list, "x")) : "";
  }
  const auto* number = std::get_if<std::int64_t>(&value);
  return number != nullptr ? std::string(mark) + number_text(*number, unit) : "";
}

ReportRow& ReportRow::text(std::string_view key, std::string_view heading, std::string value) {
  return add_field(*this, {key, heading}, unless_empty(std::move(value)));
}

ReportRow& ReportRow::path(std::string_view key, std::string_view heading,
                           const std::string& value) {
  text(key, heading, valid_utf8(value)).fields.back().unbroken = true;
  return *this;
}

ReportRow& ReportRow::name(std::string_view key, std::string_view heading,
                           const std::string& value) {
  text(key, heading, value).fields.back().unit = Unit::kName;
  return note(short_name(value) != value ? demangled(value) : "");
}

ReportRow& ReportRow::share(std::string_view key, std::string_view heading,
                            std::optional<double> value) {
  return add_field(*this, {key, heading, Unit::kShare}, value);
}

ReportRow& ReportRow::histogram(std::string_view key, std::string_view heading,
                                const Distribution& values) {
  constexpr std::size_t kBins = 16;
  Field& field = fields.emplace_back(Field{key, heading, Unit::kHistogram});
  if (values.empty()) return *this;
  field.value = values.log_histogram(kBins);
  return note(fmt::format("{} to {}, on a logarithmic scale", duration_text(values.min()),
                          duration_text(values.max())));
}

ReportRow& ReportRow::prose(std::string_view key, std::string_view heading, std::string value) {
  return add_field(*this, {key, heading, Unit::kProse}, unless_empty(std::move(value)));
}

ReportRow& ReportRow::flag(std::string_view key, std::string_view heading,
                           std::optional<bool> value) {
  return add_field(*this, {key, heading}, value);
}

ReportRow& ReportRow::size(std::string_view key, std::string_view heading,
                           std::vector<std::uint64_t> value) {
  return add_field(*this, {key, heading, Unit::kSize}, unless_empty(std::move(value)));
}

ReportRow& ReportRow::ratio(std::string_view key, std::string_view heading,
                            std::optional<Ratio> value) {
  return add_field(*this, {key, heading, Unit::kRatio}, value);
}

ReportRow& ReportRow::bar(std::string label, double nanoseconds, std::string_view colour) {
  if (nanoseconds > 0) pieces.push_back({std::move(label), nanoseconds, colour});
  return *this;
}

ReportRow& ReportRow::tone(Tone value) {
  fields.back().tone = value;
  return *this;
}

ReportRow& ReportRow::note(std::string text) {
  fields.back().note = std::move(text);
  return *this;
}

ReportRow& ReportRow::withhold_if(bool misleading) {
  fields.back().withheld = misleading;
  return *this;
}

ReportRow& ReportRow::number(std::string_view key, std::string_view heading, Unit unit,
                             std::optional<double> value, std::string_view mark) {
  Field& field = fields.emplace_back(Field{key, heading, unit, {}, mark});
  if (value) field.value = nearest_integer(*value);
  return *this;
}

void Section::say(std::string_view topic, std::string text, Prominence prominence) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  answers.push_back({topic, std::move(text), prominence});
}

void Listing::sort_descending(std::string_view field_key) {
  ranked = true;
  if (rows.empty()) return;
  const std::vector<Field>& fields = rows.front().fields;
  const auto column = std::ranges::find(fields, field_key, &Field::key) - fields.begin();
  const auto value = [column](const ReportRow& row) -> const auto& {
    return row.fields.at(column).value;
  };
  std::ranges::stable_sort(rows, std::greater(), value);
  for (ReportRow& row : rows) std::ranges::stable_sort(row.parts, std::greater(), value);
}

std::string_view Listing::heading(std::size_t column) const {
  for (const ReportRow& row : rows) {
    if (!row.fields[column].heading.empty()) return row.fields[column].heading;
  }
  return "";
}

std::vector<std::size_t> Listing::shown_columns() const {
  std::vector<std::size_t> shown;
  for (std::size_t column = 0; !rows.empty() && column < rows.front().fields.size(); ++column) {
    const auto has_value = [column](const ReportRow& row) { return shows_value(row, column); };
    if (!heading(column).empty() && std::ranges::any_of(rows, has_value)) shown.push_back(column);
  }
  return shown;
}

}  // namespace clwitness
