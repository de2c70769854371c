#include "tools/import/header.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/import/cells.h"

namespace clwitness {
namespace {

constexpr std::uint64_t kMaxTitleLines = 200;

struct ColumnTitle {
  CsvColumn column;
  std::string_view unit;
};

// Knows "Host enter", "start (ns)", SYCL's "command_start" and "CL_PROFILING_COMMAND_START".
std::optional<ColumnTitle> parse_title(std::string_view cell) {
  // folded() would drop a micro sign, and leave seconds.
  const bool micro = cell.find('\xb5') != cell.npos || cell.find("\xce\xbc") != cell.npos;
  const std::string title = folded(cell);
  if (title == "commandtype") return ColumnTitle{CsvColumn::kCommand};
  for (std::size_t i = 0; i < kColumnNames.size(); ++i) {
    const auto column = static_cast<CsvColumn>(i);
    const std::string name = folded(kColumnNames[i]);
    if (title == name) return ColumnTitle{column};
    if (column < CsvColumn::kResolution || column > CsvColumn::kComplete) continue;
    for (const char* prefix : {"", "command", "clprofilingcommand"}) {
      for (const char* unit : {"", "ns", "us", "ms", "s", "sec", "ticks", "cycles"}) {
        if (title == prefix + name + unit) return ColumnTitle{column, micro ? "us" : unit};
      }
    }
  }
  return std::nullopt;
}

std::optional<ColumnTitle> parse_title(std::string_view cell, const Layout* layout) {
  if (layout == nullptr) return parse_title(cell);
  std::vector<std::string> entries;
  split_cells(layout->columns, ' ', entries);
  for (const std::string_view entry : entries) {
    const std::size_t sign = entry.find('=');
    if (folded(entry.substr(0, sign)) == folded(cell)) return parse_title(entry.substr(sign + 1));
  }
  return std::nullopt;
}

bool has_titles(const std::vector<std::string>& cells, const Layout& layout) {
  std::vector<std::string> titles;
  split_cells(layout.titles, ' ', titles);
  return !layout.titles.empty() && std::ranges::all_of(titles, [&](const std::string& title) {
    return std::ranges::count(cells, folded(title), folded) != 0;
  });
}

void place_columns(TableHeader& header, std::uint64_t line) {
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    const std::string& cell = header.cells[i];
    if (cell.empty()) continue;
    header.width = i + 1;
    const std::optional<ColumnTitle> title = parse_title(cell, header.layout);
    if (!title) {
      header.unknown_names.push_back(cell);
      continue;
    }
    if (!title->unit.empty() && title->unit != "ns") {
      throw TableError(line, fmt::format("column \"{}\" is not in nanoseconds; log whole "
                                         "nanoseconds, and the driver's counters unconverted",
                                         cell));
    }
    std::optional<std::size_t>& place = header.place(title->column);
    if (place && title->column < CsvColumn::kGlobalSize) {
      throw TableError(line, fmt::format("columns {} and {} are both `{}`; remove or rename one",
                                         *place + 1, i + 1, column_name(title->column)));
    }
    place = i;
  }
}

bool is_header(TableHeader& header, std::uint64_t line, std::optional<TableError>& near_miss) {
  std::vector<CsvColumn> known;
  for (const std::string& cell : header.cells) {
    if (const auto title = parse_title(cell)) known.push_back(title->column);
  }
  const bool has_start = std::ranges::count(known, CsvColumn::kStart) != 0;
  const bool has_end = std::ranges::count(known, CsvColumn::kEnd) != 0;
  // A title line may well hold the words "start" and "end", among many others.
  const bool in_prose = header.separator == ' ' && 4 * known.size() <= 3 * header.cells.size();
  if (has_start && has_end && !in_prose) return true;
  const bool mostly_known = known.size() > 1 && 2 * known.size() > header.cells.size();
  if (has_start != has_end && mostly_known && !in_prose && !near_miss) {
    near_miss.emplace(line,
                      fmt::format("the header has no column `{}`", has_end ? "start" : "end"));
  }
  for (const Layout& layout : layouts()) {
    if (!has_titles(header.cells, layout)) continue;
    if (!layout.refusal.empty()) throw refusal_of(layout);
    header.layout = &layout;
    return true;
  }
  return false;
}

}  // namespace

std::optional<TableHeader> find_header(LineReader& lines, std::optional<TableError>& near_miss) {
  for (std::string line; lines.number() < kMaxTitleLines && lines.next(line);) {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      TableHeader header{.separator = separator};
      if (!split_cells(line, separator, header.cells)) continue;
      if (!is_header(header, lines.number(), near_miss)) continue;
      place_columns(header, lines.number());
      return header;
    }
  }
  return std::nullopt;
}

}  // namespace clwitness
