#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <utility>

#include "tools/base/text.h"
#include "tools/import/cells.h"
#include "tools/import/cut_counters.h"
#include "tools/import/layouts.h"
#include "tools/import/number.h"

namespace clwitness {
namespace {

constexpr Layout kPrintout{.name = "printout of labelled counters"};

// How many labelled numbers show the order in which the program prints them.
constexpr std::size_t kOpeningLabels = 64;

constexpr std::pair<std::string_view, CsvColumn> kLabelWords[] = {
    {"queue", CsvColumn::kQueued},       {"queued", CsvColumn::kQueued},
    {"enqueued", CsvColumn::kQueued},    {"submit", CsvColumn::kSubmit},
    {"submitted", CsvColumn::kSubmit},   {"start", CsvColumn::kStart},
    {"started", CsvColumn::kStart},      {"end", CsvColumn::kEnd},
    {"ended", CsvColumn::kEnd},          {"complete", CsvColumn::kComplete},
    {"completed", CsvColumn::kComplete}, {"resolution", CsvColumn::kResolution},
};
constexpr std::string_view kFillerWords[] = {"time", "timestamp", "stamp", "at",
                                             "is",   "in",        "ns",    "nanoseconds"};
constexpr std::string_view kOtherUnits[] = {"us", "ms", "s", "sec", "seconds", "usec", "msec"};

struct Labelled {
  std::uint64_t line;
  CsvColumn column;
  std::optional<std::uint64_t> nanoseconds;  // absent when the number is something else
};

bool is_letter(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

template <std::size_t Count>
bool is_among(const std::string_view (&words)[Count], std::string_view word) {
  return std::ranges::find(words, word) != std::end(words);
}

// Those of "CL_PROFILING_COMMAND_START" or "startTime", in lower case, without the filler.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : text) {
    if (is_letter(c)) {
      if (!is_letter(before) || (before >= 'a' && c < 'a')) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
    before = c;
  }
  std::erase_if(words, [](const std::string& word) { return is_among(kFillerWords, word); });
  return words;
}

std::optional<CsvColumn> column_called(std::string_view word) {
  const auto* found =
      std::ranges::find(kLabelWords, word, &std::pair<std::string_view, CsvColumn>::first);
  return found != std::end(kLabelWords) ? std::optional(found->second) : std::nullopt;
}

// A label that names two counters, as "submit -> start" does, is that of a difference.
void add_if_labelled(std::string_view label, std::string_view number, std::string_view after,
                     std::uint64_t line, std::vector<Labelled>& found) {
  // Words before a comma belong to the number before them.
  std::vector<std::string> words = words_of(label.substr(label.find_last_of(",;") + 1));
  const std::vector<std::string> unit =
      words_of(after.substr(0, after.find_first_of(",;:=", 1)).substr(0, 9));
  bool in_nanoseconds = unit.empty() || !is_among(kOtherUnits, unit.front());
  for (; !words.empty() && is_among(kOtherUnits, words.back()); words.pop_back())
    in_nanoseconds = false;
  const std::optional<CsvColumn> column =
      words.empty() ? std::nullopt : column_called(words.back());
  if (!column || std::ranges::count_if(
                     words, [](const auto& word) { return column_called(word).has_value(); }) > 1)
    return;
  if (label.find("(" + words.back() + ")") != std::string_view::npos) return;
  const ParsedNumber parsed = parse_number(number);
  in_nanoseconds &= parsed.state == ParsedNumber::State::kValue && !parsed.ambiguous;
  // "Queue 2" is a queue's number, and "Start: 12:30" the time of day.
  if ((words.back() == "queue" && parsed.value < 1000) || after.starts_with(':') ||
      after.starts_with('-'))
    return;
  found.push_back({line, *column, in_nanoseconds ? std::optional(parsed.value) : std::nullopt});
}

void find_labelled(std::string_view text, std::uint64_t line, std::vector<Labelled>& found) {
  std::size_t label = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (!is_digit(text[at]) ||
        std::string_view(" \t:=").find(text[at - 1]) == std::string_view::npos)
      continue;
    const bool hexadecimal = text.substr(at).starts_with("0x");
    std::size_t end = std::min(
        text.find_first_not_of(hexadecimal ? "0123456789abcdefABCDEFx" : "0123456789.,'", at),
        text.size());
    if (text.substr(end).starts_with("e+"))
      end = std::min(text.find_first_not_of("0123456789", end + 2), text.size());
    while (text[end - 1] == ',' || text[end - 1] == '.') --end;
    add_if_labelled(text.substr(label, at - label), text.substr(at, end - at), text.substr(end),
                    line, found);
    label = at = end;
  }
}

// The labels of one command, in the order in which they are printed. Of the longest runs without
// a repeat, it is the first in the counters' own order, or else the one on the fewest lines: blank
// lines and other output fall between commands.
std::vector<CsvColumn> label_order(const std::vector<Labelled>& opening) {
  std::vector<CsvColumn> best;
  std::uint64_t best_lines = 0;
  for (auto first = opening.begin(); first != opening.end(); ++first) {
    std::vector<CsvColumn> run;
    auto next = first;
    for (; next != opening.end() && std::ranges::count(run, next->column) == 0; ++next)
      run.push_back(next->column);
    if (std::ranges::count(run, CsvColumn::kStart) + std::ranges::count(run, CsvColumn::kEnd) < 2)
      continue;
    const std::uint64_t lines = std::prev(next)->line - first->line;
    if (run.size() > best.size() ||
        (run.size() == best.size() && lines < best_lines && !std::ranges::is_sorted(best))) {
      best = run;
      best_lines = lines;
    }
  }
  return best;
}

// Any program may print "start 1" and "end 20". A driver's clock has run for a second or more.
bool are_counters(const std::vector<Labelled>& opening, const std::vector<CsvColumn>& order) {
  const auto is_late = [](const Labelled& number) {
    return number.nanoseconds.value_or(UINT64_MAX) >= 1'000'000'000;
  };
  return order.size() > 2 || (order.size() == 2 && std::ranges::any_of(opening, is_late));
}

// Gathers labelled numbers into commands. One that lacks a label is left out: filling it from its
// neighbour would put counters out of order.
class CommandGatherer {
 public:
  CommandGatherer(std::vector<CsvColumn> order, const RowConsumer& consume)
      : order_(std::move(order)), consume_(consume) {}

  void add(const Labelled& number) {
    if (std::ranges::count(order_, number.column) == 0) return;
    if (number.line == unended_line_ && number.column != CsvColumn::kResolution &&
        !gathered_.empty() &&
        seems_cut(number.nanoseconds.value_or(0), gathered_.back().nanoseconds.value_or(0))) {
      return;
    }
    if (number.column != order_[gathered_.size()]) skip_gathered();
    gathered_.push_back(number);
    if (gathered_.front().column != order_.front()) skip_gathered();
    if (gathered_.size() == order_.size()) consume_(row_of(std::exchange(gathered_, {})));
  }

  // The file ends inside this line, and so perhaps inside a number.
  void doubt_line(std::uint64_t line) { unended_line_ = line; }

  void finish(std::vector<std::string>& notes) {
    skip_gathered();
    if (skipped_ == 0) return;
    std::erase(order_, CsvColumn::kResolution);
    if (!std::ranges::is_sorted(order_)) {
      throw TableError(first_skipped_,
                       "it is not clear which counters belong to one command; start the file at a "
                       "command's first counter, and end it at a command's last");
    }
    notes.push_back(fmt::format("Skipped {} outside any whole command, the first in line {}.",
                                counted(skipped_, "labelled number"), first_skipped_));
  }

 private:
  static Row row_of(const std::vector<Labelled>& numbers) {
    Row row{.line = numbers.front().line};
    for (const Labelled& number : numbers) {
      if (!number.nanoseconds) {
        throw TableError(
            number.line,
            fmt::format("`{}` is not in whole nanoseconds; print the driver's counters "
                        "unconverted",
                        column_name(number.column)));
      }
      for (const Counter counter : kAllCounters) {
        if (number.column == column_of(counter)) row.counters[counter] = number.nanoseconds;
      }
      if (number.column == CsvColumn::kResolution) row.resolution = number.nanoseconds;
    }
    return row;
  }

  void skip_gathered() {
    if (skipped_ == 0 && !gathered_.empty()) first_skipped_ = gathered_.front().line;
    skipped_ += std::exchange(gathered_, {}).size();
  }

  std::vector<CsvColumn> order_;
  const RowConsumer& consume_;
  std::vector<Labelled> gathered_;
  std::uint64_t unended_line_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t first_skipped_ = 0;
};

}  // namespace

std::optional<Provenance> read_labelled_log(LineReader& lines, const RowConsumer& consume) {
  std::vector<Labelled> found;
  lines.rewind();
  for (std::string line; found.size() < kOpeningLabels && lines.in_opening() && lines.next(line);) {
    find_labelled(plain_line(line), lines.number(), found);
  }
  const std::vector<CsvColumn> order = label_order(found);
  if (!are_counters(found, order)) return std::nullopt;
  lines.commit();
  CutCounters cut(false);
  const RowConsumer restored = [&](Row row) {
    cut.restore(row);
    consume(row);
  };
  CommandGatherer gatherer(order, restored);
  for (std::string line; !found.empty() || lines.next(line); found.clear()) {
    if (found.empty()) find_labelled(plain_line(line), lines.number(), found);
    if (lines.line_end().empty()) gatherer.doubt_line(lines.number());
    for (const Labelled& number : found) gatherer.add(number);
  }
  Provenance provenance{.layout = &kPrintout, .notes = cut.notes()};
  provenance.notes.emplace_back(
      "Took the labelled numbers for a driver's counters, in nanoseconds.");
  gatherer.finish(provenance.notes);
  return provenance;
}

}  // namespace clwitness
