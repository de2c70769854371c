#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "tools/base/text.h"
#include "tools/import/cells.h"
#include "tools/import/command_names.h"
#include "tools/import/header.h"
#include "tools/import/number.h"

namespace clwitness {
namespace {

constexpr std::size_t kQuotedCellBytes = 60;

std::string_view fault_of(ParsedNumber::State state) {
  switch (state) {
    case ParsedNumber::State::kFraction:
      return "is not a whole number; times must be integer nanoseconds";
    case ParsedNumber::State::kLostDigits:
      return "has lost digits to scientific notation; write the table again with integers";
    case ParsedNumber::State::kFloat:
      return "is a floating-point number past 2^53, so it has lost digits; write the table again "
             "with 64-bit integers";
    case ParsedNumber::State::kNegative:
      return "is negative; write times as unsigned numbers, and leave an unknown one empty";
    case ParsedNumber::State::kTooLarge:
      return "does not fit in 64 bits; if the row is a total, remove it";
    default:
      return "is not a plain whole number";
  }
}

std::optional<CommandType> type_by_name(std::string_view name) {
  static const std::map<std::string, std::string> kShortNames = {
      {"kernel", "NDRANGE_KERNEL"}, {"read", "READ_BUFFER"}, {"write", "WRITE_BUFFER"},
      {"copy", "COPY_BUFFER"},      {"fill", "FILL_BUFFER"}, {"map", "MAP_BUFFER"},
      {"unmap", "UNMAP_MEM_OBJECT"}};
  const std::string word = folded(name);
  if (word.starts_with("0x")) return parse_command_type(name);
  const auto found = kShortNames.find(word);
  return parse_command_type(found != kShortNames.end() ? found->second : word);
}

void check_host_order(const Row& row, CsvColumn column, const Row::Number& time) {
  if (!row.host_enter || !time || *time >= *row.host_enter) return;
  throw TableError(row.line, fmt::format("`{}` {} is before `host_enter` {}; read all host times "
                                         "from one monotonic clock, and leave an unknown one empty",
                                         column_name(column), *time, *row.host_enter));
}

class TableReader {
 public:
  TableReader(LineReader& lines, TableHeader header) : lines_(lines), header_(std::move(header)) {}

  bool next(Row& row) {
    if (!read_cells()) return false;
    row = {};
    check_shape();
    if (rows_++ == 0) reconsider_queue_column();
    row.line = line_;
    row.device = without_formula_guard(cell(CsvColumn::kDevice));
    row.queue = without_formula_guard(cell(CsvColumn::kQueue));
    row.resolution = number(CsvColumn::kResolution);
    row.host_enter = number(CsvColumn::kHostEnter);
    row.host_return = number(CsvColumn::kHostReturn);
    row.host_done = number(CsvColumn::kHostDone);
    for (const Counter counter : kAllCounters) row.counters[counter] = number(column_of(counter));
    if (truth(CsvColumn::kClockDisturbed) == true) row.counters = {};
    row.in_order = truth(CsvColumn::kInOrder);
    row.bytes = number(CsvColumn::kBytes);
    describe(row);
    const Row::Number& end = row.counters[kEnd];
    if (end && *end != 0 && end < row.counters[kStart]) ++backward_rows_;
    if (header_.place(CsvColumn::kWaitList)) {
      row.id = number(CsvColumn::kId);
      row.wait_list = wait_list();
    }
    if (lines_.line_end().empty()) check_last_cell(row);
    check_host_order(row, CsvColumn::kHostReturn, row.host_return);
    check_host_order(row, CsvColumn::kHostDone, row.host_done);
    return true;
  }

  // Only now is an ambiguity reported, which a later row might have settled.
  Provenance finish() const {
    for (const auto& [mark, doubt] : doubts_) {
      if (!group_marks_.contains(mark)) throw TableError(doubt);
    }
    // A Level Zero list's commands may overlap.
    const bool unordered_list = level_zero_ && !header_.place(CsvColumn::kInOrder);
    Provenance provenance{header_.layout, header_.layout != nullptr || unordered_list,
                          header_.exported()};
    const auto note = [&](bool holds, std::string text) {
      if (holds && header_.layout == nullptr) provenance.notes.push_back(std::move(text));
    };
    note(queue_holds_counter_,
         "Read the column `queue` as `queued`: it holds times, not the names of queues.");
    note(backward_rows_ == rows_,
         "`end` is below `start` in every row, which counts as the driver's fault. If the two are "
         "swapped, or `end` holds durations, correct the table.");
    note(!header_.unknown_names.empty(),
         fmt::format("Ignored {}: {}.", counted(header_.unknown_names.size(), "unknown column"),
                     listed(header_.unknown_names)));
    note(assumed_kernel_, "Took the rows that have a `name` and no `command` for kernels.");
    note(!header_.place(CsvColumn::kHostEnter),
         "Without `host_enter`, the counters can only be checked against each other.");
    return provenance;
  }

 private:
  // No label or handle is a number so close to the command's own start.
  void reconsider_queue_column() {
    constexpr std::uint64_t kHour = 3'600'000'000'000;
    constexpr std::uint64_t kLargestLabel = 100'000;
    const std::uint64_t queue = parse_number(cell(CsvColumn::kQueue)).value;
    const std::uint64_t start = parse_number(cell(CsvColumn::kStart)).value;
    const std::uint64_t distance = std::max(queue, start) - std::min(queue, start);
    queue_holds_counter_ = !header_.place(CsvColumn::kQueued) && header_.layout == nullptr &&
                           queue > kLargestLabel && distance < std::min(kHour, start / 2);
    if (queue_holds_counter_)
      header_.place(CsvColumn::kQueue).swap(header_.place(CsvColumn::kQueued));
  }

  void describe(Row& row) {
    const std::string_view command = trimmed(cell(CsvColumn::kCommand));
    const std::string_view name = without_formula_guard(cell(CsvColumn::kName));
    const std::string_view call = means_unknown(command) ? name : command;
    if (names_api_call(call)) {
      describe_by_name(call, row);
      if (!names_api_call(name) && !name.empty()) row.name = name;
      level_zero_ |= names_level_zero_call(call);
    } else {
      row.type = command_type();
      row.name = name;
      assumed_kernel_ |= row.type != 0 && means_unknown(command);
    }
    row.global_size = parse_work_size(cell(CsvColumn::kGlobalSize));
    row.local_size = parse_work_size(cell(CsvColumn::kLocalSize));
  }

  bool read_cells() {
    while (lines_.next(text_)) {
      line_ = lines_.number();
      for (std::string more; !split_cells(text_, header_.separator, cells_);) {
        text_ += lines_.line_end();
        // Only a line with a quote can close the cell, so the others need no new attempt.
        do {
          if (text_.size() > kMaxRowBytes || !lines_.next(more)) {
            throw TableError(line_, "a quote is never closed");
          }
          text_ += more;
          if (more.find('"') == std::string::npos) text_ += lines_.line_end();
        } while (more.find('"') == std::string::npos);
      }
      if (!is_decoration()) return true;
    }
    return false;
  }

  // A blank row, a ruled line, a comment, or a row of units.
  bool is_decoration() const {
    if (trimmed(text_).starts_with('#') && cells_.size() < header_.width) return true;
    return std::ranges::all_of(cells_, [](const std::string& text) {
      const std::string word = folded(text);
      return word.empty() || word == "ns";
    });
  }

  void check_shape() const {
    if (cells_ == header_.cells) {
      throw TableError(line_,
                       "the header comes again; import each run by itself, since the clocks of "
                       "different runs cannot be compared");
    }
    const auto beyond = std::span(cells_).subspan(std::min(header_.cells.size(), cells_.size()));
    const bool too_many = !std::ranges::all_of(beyond, &std::string::empty);
    if (!too_many && cells_.size() >= header_.width) return;
    throw TableError(line_, fmt::format("it has {} cells, but the header has {}; {}", cells_.size(),
                                        header_.cells.size(),
                                        too_many ? "quote a name or number that holds the separator"
                                                 : "the row is cut short, or is not a command"));
  }

  // A log that was cut in its last number would otherwise show a time that runs backwards.
  void check_last_cell(const Row& row) const {
    std::uint64_t largest = 0;
    for (const Row::Number& value : row.counters) largest = std::max(largest, value.value_or(0));
    for (const Counter counter : {kSubmit, kStart, kEnd, kComplete}) {
      const std::uint64_t value = row.counters[counter].value_or(0);
      const bool last = header_.place(column_of(counter)) == cells_.size() - 1;
      if (last && seems_cut(value, largest)) {
        throw bad_cell(column_of(counter),
                       "seems cut short, since the file ends there; remove the row, end the line "
                       "if the value is whole");
      }
    }
  }

  std::string_view cell(CsvColumn column) const {
    const std::optional<std::size_t>& place = header_.place(column);
    return place ? std::string_view(cells_[*place]) : std::string_view();
  }

  Row::Number number(CsvColumn column) {
    using State = ParsedNumber::State;
    const ParsedNumber parsed = parse_number(cell(column));
    if (parsed.state == State::kUnknown) return std::nullopt;
    if (parsed.state == State::kFraction && column == CsvColumn::kResolution) return parsed.value;
    if (parsed.state != State::kValue) throw bad_cell(column, fault_of(parsed.state));
    if (parsed.group_mark != 0 && !parsed.ambiguous) group_marks_.insert(parsed.group_mark);
    if (parsed.ambiguous && !doubts_.contains(parsed.group_mark)) {
      doubts_.emplace(parsed.group_mark,
                      bad_cell(column,
                               "is ambiguous: its mark may separate thousands or decimals; write "
                               "whole numbers without separators"));
    }
    return parsed.value;
  }

  CommandType command_type() const {
    const std::string_view text = trimmed(cell(CsvColumn::kCommand));
    if (means_unknown(text)) return means_unknown(cell(CsvColumn::kName)) ? 0 : kNdRangeKernel;
    if (const std::optional<CommandType> type = type_by_name(text)) return *type;
    const ParsedNumber code = parse_number(text);
    if (code.state == ParsedNumber::State::kValue && code.value >= kNdRangeKernel &&
        code.value <= UINT16_MAX) {
      return static_cast<CommandType>(code.value);
    }
    throw bad_cell(CsvColumn::kCommand,
                   "is not a command type; use a CL_COMMAND_* name such as NDRANGE_KERNEL or "
                   "READ_BUFFER, or UNKNOWN");
  }

  std::optional<bool> truth(CsvColumn column) const {
    const std::string_view text = cell(column);
    if (means_unknown(text)) return std::nullopt;
    const std::string word = folded(text);
    for (const char* yes : {"true", "t", "yes", "y", "1"}) {
      if (word == yes) return true;
    }
    for (const char* no : {"false", "f", "no", "n", "0"}) {
      if (word == no) return false;
    }
    throw bad_cell(column, "is neither true nor false");
  }

  std::vector<std::uint64_t> wait_list() const {
    std::vector<std::uint64_t> ids;
    const std::string_view text = cell(CsvColumn::kWaitList);
    if (means_unknown(text)) return ids;
    if (!header_.place(CsvColumn::kId)) throw bad_cell(CsvColumn::kWaitList, "needs a column `id`");
    std::vector<std::string> words;
    split_cells(text, ' ', words);
    for (const std::string& word : words) {
      const ParsedNumber id = parse_number(word);
      if (id.state != ParsedNumber::State::kValue || id.group_mark != 0) {
        throw bad_cell(CsvColumn::kWaitList, "is not a list of ids separated by spaces");
      }
      ids.push_back(id.value);
    }
    return ids;
  }

  TableError bad_cell(CsvColumn column, std::string_view cause) const {
    const std::string_view text = cell(column);
    return {line_, fmt::format("`{}` \"{}{}\" {}", column_name(column),
                               printable(text.substr(0, kQuotedCellBytes)),
                               text.size() > kQuotedCellBytes ? "..." : "", cause)};
  }

  LineReader& lines_;
  TableHeader header_;
  std::uint64_t line_ = 0;  // on which the row began
  std::uint64_t rows_ = 0;
  std::uint64_t backward_rows_ = 0;  // whose end is below their start
  bool queue_holds_counter_ = false;
  bool level_zero_ = false;
  bool assumed_kernel_ = false;
  std::string text_;
  std::vector<std::string> cells_;
  // Marks that some cell proved to separate thousands, and the first cell in doubt for each mark.
  std::set<char> group_marks_;
  std::map<char, TableError> doubts_;
};

}  // namespace

Provenance read_table(LineReader& lines, TableHeader header, const RowConsumer& consume) {
  lines.commit();
  TableReader reader(lines, std::move(header));
  for (Row row; reader.next(row);) consume(row);
  return reader.finish();
}

}  // namespace clwitness
