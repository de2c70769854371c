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
  split_cells(layout->pattern, ' ', entries);
  for (const std::string_view entry : entries) {
    const std::size_t sign = entry.find('=');
    if (folded(entry.substr(0, sign)) == folded(cell)) return parse_title(entry.substr(sign + 1));
  }
  return std::nullopt;
}

bool names_column(const TableHeader& header, CsvColumn column) {
  return std::ranges::any_of(header.cells, [&](const std::string& cell) {
    const std::optional<ColumnTitle> title = parse_title(cell, header.layout);
    return title && title->column == column;
  });
}

// A title line may well hold the words "start" and "end", among many others.
bool mostly_titles(const std::vector<std::string>& cells) {
  const auto known = [](const std::string& cell) { return parse_title(cell).has_value(); };
  return 4 * std::ranges::count_if(cells, known) > 3 * std::ssize(cells);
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

std::optional<TableHeader> header_in(const std::string& line, std::uint64_t number,
                                     const Layout* layout, std::optional<TableError>& near_miss) {
  TableHeader header{.layout = layout};
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    if (!split_cells(line, separator, header.cells)) continue;
    if (separator == ' ' && !mostly_titles(header.cells)) continue;
    const bool has_start = names_column(header, CsvColumn::kStart);
    const bool has_end = names_column(header, CsvColumn::kEnd);
    if (has_start && has_end) {
      header.separator = separator;
      place_columns(header, number);
      return header;
    }
    if ((has_start || has_end) && !near_miss) {
      near_miss.emplace(number,
                        fmt::format("the header has no column `{}`", has_start ? "end" : "start"));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<TableHeader> find_header(LineReader& lines, std::optional<TableError>& near_miss) {
  std::vector<const Layout*> candidates = {nullptr};
  for (const Layout& layout : layouts()) {
    if (layout.syntax == Layout::Syntax::kColumns) candidates.push_back(&layout);
  }
  for (const Layout* layout : candidates) {
    lines.rewind();
    for (std::string line; lines.number() < kMaxTitleLines && lines.next(line);) {
      if (auto header = header_in(line, lines.number(), layout, near_miss)) return header;
    }
  }
  return std::nullopt;
}

}  // namespace clwitness
