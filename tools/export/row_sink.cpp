#include "tools/export/row_sink.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <string>

#include "tools/base/text.h"
#include "tools/import/cells.h"

namespace clwitness {
namespace {

bool is_plain(char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; }

// Tabs and line ends are text in CSV. Other control characters would act on a terminal.
std::string printable_lines(std::string_view text) {
  std::string result;
  for (std::size_t end = 0; (end = text.find_first_of("\t\n")) != text.npos;) {
    const std::size_t kept = end - text.substr(0, end + 1).ends_with("\r\n");
    result.append(printable(text.substr(0, kept))).append(text.substr(kept, end + 1 - kept));
    text.remove_prefix(end + 1);
  }
  return result + printable(text);
}

// Appends the cells that read the same in CSV and in JSON.
struct PlainCell {
  std::string& line;

  void operator()(bool value) const { line += value ? "true" : "false"; }

  void operator()(std::uint64_t value) const {
    char digits[20];
    line.append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
  }

  void append_list(std::span<const std::uint64_t> values, char separator) const {
    for (const std::uint64_t& value : values) {
      if (&value != values.data()) line += separator;
      (*this)(value);
    }
  }
};

struct CsvCell : PlainCell {
  using PlainCell::operator();

  bool exact;  // a file keeps every character, so that it imports as it was

  void operator()(std::monostate) const {}
  void operator()(std::string_view text) const {
    if (exact || std::ranges::all_of(text, is_plain)) return append_text_cell(line, text);
    append_text_cell(line, printable_lines(text));
  }
  void operator()(std::span<const std::uint64_t> values) const { append_list(values, ' '); }
};

struct JsonCell : PlainCell {
  using PlainCell::operator();

  void operator()(std::monostate) const { line += "null"; }

  void operator()(std::string_view text) const {
    if (text.empty()) {
      line += "null";
    } else if (std::ranges::all_of(text, is_plain)) {
      line.append(1, '"').append(text).push_back('"');
    } else {
      // ASCII only, since some readers end a line at U+2028.
      line += nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true);
    }
  }

  void operator()(std::span<const std::uint64_t> values) const {
    line += '[';
    append_list(values, ',');
    line += ']';
  }
};

class CsvSink : public RowSink {
 public:
  // The header waits for the first row, so that an unreadable trace leaves no output.
  explicit CsvSink(OutputFile& output) : output_(output) {
    Cells header;
    std::ranges::copy(kColumnNames, header.values.begin());
    append(header);
  }

  void write(const Cells& cells) override {
    append(cells);
    flush();
  }

  void finish() override { flush(); }

 private:
  void append(const Cells& cells) {
    for (const Cell& cell : cells.values) {
      std::visit(CsvCell{{pending_}, output_.is_regular_file()}, cell);
      pending_ += ',';
    }
    pending_.back() = '\n';
  }

  void flush() {
    output_.write(pending_);
    pending_.clear();
  }

  OutputFile& output_;
  std::string pending_;
};

class JsonLinesSink : public RowSink {
 public:
  explicit JsonLinesSink(OutputFile& output) : output_(output) {}

  void write(const Cells& cells) override {
    line_.clear();
    for (std::size_t i = 0; i < cells.values.size(); ++i) {
      line_.append(i == 0 ? "{\"" : ",\"").append(kColumnNames[i]).append("\":");
      std::visit(JsonCell{{line_}}, cells.values[i]);
    }
    output_.write(line_.append("}\n"));
  }

 private:
  OutputFile& output_;
  std::string line_;
};

}  // namespace

std::unique_ptr<RowSink> csv_sink(OutputFile& output) { return std::make_unique<CsvSink>(output); }

std::unique_ptr<RowSink> json_lines_sink(OutputFile& output) {
  return std::make_unique<JsonLinesSink>(output);
}

}  // namespace clwitness
