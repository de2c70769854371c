#pragma once

#include <fmt/compile.h>

#include <algorithm>
#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>

#include "tools/base/text.h"
#include "tools/export/export.h"
#include "tools/import/cells.h"
#include "tools/import/csv_columns.h"

namespace clwitness {

// Writes the cells of a timing table. Empty text is unknown, like an empty optional.
class RowWriter {
 public:
  // The header waits for the first row, so that an unreadable trace leaves no output.
  RowWriter(OutputFile& output, RowSyntax syntax)
      : output_(output), json_(syntax == RowSyntax::kJsonLines) {
    if (!json_) text_ = fmt::format("{}\n", fmt::join(kColumnNames, ","));
  }

  template <typename Value>
  void cell(std::string_view column, const Value& value) {
    if (json_) text_.append(text_.empty() ? "{\"" : "\"").append(column).append("\":");
    append(value);
    text_ += ',';
  }

  void end_row() {
    text_.pop_back();
    text_ += json_ ? "}\n" : "\n";
    flush();
  }

  void flush() {
    output_.write(text_);
    text_.clear();
  }

 private:
  template <std::integral Number>
  void append(Number value) {
    char digits[20];
    text_.append(digits, fmt::format_to(digits, FMT_COMPILE("{}"), value) - digits);
  }

  template <typename Value>
  void append(const std::optional<Value>& value) {
    value ? append(*value) : append("");
  }

  void append(const std::vector<std::uint64_t>& list) {
    if (json_) text_ += '[';
    for (const std::uint64_t& value : list) {
      if (&value != list.data()) text_ += json_ ? ',' : ' ';
      append(value);
    }
    if (json_) text_ += ']';
  }

  void append(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; };
    if (text.empty()) {
      if (json_) text_ += "null";
    } else if (!json_) {
      // A file keeps every character, so that it imports as it was.
      const bool exact = output_.is_regular_file() || std::ranges::all_of(text, is_plain);
      append_text_cell(text_, exact ? text : printable_lines(text));
    } else if (std::ranges::all_of(text, is_plain)) {
      text_.append(1, '"').append(text).push_back('"');
    } else {
      // ASCII only, since some readers end a line at U+2028.
      text_ += nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true);
    }
  }

  // Tabs and line ends are text in CSV. Other control characters would act on a terminal.
  static std::string printable_lines(std::string_view text) {
    std::string result;
    for (std::size_t end = 0; (end = text.find_first_of("\t\n")) != text.npos;) {
      const std::size_t kept = end - text.substr(0, end + 1).ends_with("\r\n");
      result.append(printable(text.substr(0, kept))).append(text.substr(kept, end + 1 - kept));
      text.remove_prefix(end + 1);
    }
    return result + printable(text);
  }

  OutputFile& output_;
  bool json_;
  std::string text_;
};

}  // namespace clwitness
