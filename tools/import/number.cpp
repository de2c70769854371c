#include "tools/import/number.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "tools/import/cells.h"

namespace clwitness {
namespace {

using NumberState = ParsedNumber::State;

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

ParsedNumber from_digits(std::string_view digits, int base = 10) {
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  if (stop != end || error == std::errc::invalid_argument) return {};
  return {error == std::errc() ? NumberState::kValue : NumberState::kTooLarge, value};
}

// Without the unit, and without the wrappings that make a spreadsheet keep a number as text.
std::string_view bare_number(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.size() > 2 && cell.starts_with("=\"") && cell.ends_with('"')) {
    cell = cell.substr(2, cell.size() - 3);
  }
  if (cell.starts_with('\'') || cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.size() > 2 && cell.ends_with("ns")) cell = trimmed(cell.substr(0, cell.size() - 2));
  return cell;
}

// The digits of "12,345,678", or of the Indian "1,23,45,678".
std::optional<std::string> ungrouped(std::string_view text, std::string_view mark) {
  std::size_t end = text.find(mark);
  if (end == 0 || end > 3 || text.starts_with('0')) return std::nullopt;
  std::string digits(text.substr(0, end));
  while (end != std::string_view::npos) {
    text.remove_prefix(end + mark.size());
    end = text.find(mark);
    const std::string_view group = text.substr(0, end);
    if (group.size() != 3 && (end != 2 || mark != ",")) return std::nullopt;
    digits += group;
  }
  return all_digits(digits) ? std::optional(digits) : std::nullopt;
}

ParsedNumber parse_whole(std::string_view text) {
  if (all_digits(text)) return from_digits(text);
  // The last five are a right quote, and no-break, narrow and thin spaces in UTF-8 and Latin-1.
  for (const std::string_view mark : {",", ".", " ", "_", "'", "\xe2\x80\x99", "\xc2\xa0",
                                      "\xe2\x80\xaf", "\xe2\x80\x89", "\xa0"}) {
    const std::optional<std::string> digits = ungrouped(text, mark);
    if (!digits) continue;
    ParsedNumber number = from_digits(*digits);
    if (mark == "," || mark == ".") {
      number.group_mark = mark[0];
      number.ambiguous = digits->size() + 1 == text.size();
    }
    return number;
  }
  return {};
}

// "1234.0", "1,234.50", "1.234e+03".
ParsedNumber parse_decimal(std::string_view text) {
  std::uint64_t exponent = 0;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const std::string_view power = text.substr(e + 1);
    const ParsedNumber parsed = from_digits(power.substr(power.starts_with('+') ? 1 : 0));
    if (parsed.state != NumberState::kValue) return {};
    exponent = parsed.value;
    text = text.substr(0, e);
  }
  const std::size_t point = text.find_last_of(".,");
  const bool has_point = point != std::string_view::npos;
  const std::string_view fraction = has_point ? text.substr(point + 1) : "";
  const ParsedNumber whole = parse_whole(text.substr(0, point));
  if (whole.state != NumberState::kValue) return whole;
  if (!fraction.empty() && !all_digits(fraction)) return {};
  if (has_point && whole.group_mark == text[point]) return {};
  if (exponent > fraction.size()) return {NumberState::kLostDigits};

  ParsedNumber number = from_digits(std::to_string(whole.value).append(fraction, 0, exponent));
  if (number.state == NumberState::kTooLarge || number.value >= std::uint64_t{1} << 53) {
    return {NumberState::kFloat};
  }
  if (fraction.find_first_not_of('0', exponent) != std::string_view::npos) {
    return {NumberState::kFraction, number.value + 1};
  }
  number.group_mark = whole.group_mark;
  return number;
}

ParsedNumber parse_unsigned(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return from_digits(text.substr(2), 16);
  const ParsedNumber whole = parse_whole(text);
  return whole.state == NumberState::kNotANumber ? parse_decimal(text) : whole;
}

}  // namespace

bool means_unknown(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.empty() || cell == "-" || cell == "\\N") return true;
  const std::string word = folded(cell);
  return word == "na" || word == "nan" || word == "null" || word == "none";
}

ParsedNumber parse_number(std::string_view cell) {
  if (all_digits(cell)) return from_digits(cell);
  if (means_unknown(cell)) return {NumberState::kUnknown};
  const std::string_view text = bare_number(cell);
  if (!text.starts_with('-')) return parse_unsigned(text);
  const bool numeric = parse_unsigned(text.substr(1)).state != NumberState::kNotANumber;
  return {numeric ? NumberState::kNegative : NumberState::kNotANumber};
}

}  // namespace clwitness
