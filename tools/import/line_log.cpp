#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/import/cells.h"
#include "tools/import/command_names.h"
#include "tools/import/cut_counters.h"
#include "tools/import/layouts.h"
#include "tools/import/number.h"
#include "tools/import/pattern.h"

namespace clwitness {
namespace {

// A tool may print durations ahead of its counters, so a layout that is refused comes last.
const Layout* find_line_layout(LineReader& lines) {
  const Layout* refused = nullptr;
  lines.rewind();
  for (std::string line; lines.in_opening() && lines.next(line);) {
    line = plain_line(line);
    for (const Layout& layout : layouts()) {
      if (layout.line.empty() || !match_pattern(layout.line, line)) continue;
      if (layout.refusal.empty()) return &layout;
      refused = &layout;
    }
  }
  return refused;
}

// Absent when a counter is no whole number, as when two threads wrote at once.
std::optional<Row> row_of(Captures line, const Layout& layout) {
  Row row{.device = std::string(line["device"]), .queue = std::string(line["queue"])};
  std::string_view name = line["name"];
  if (auto numbered = match_pattern("<name> (enqueue <>)", name)) name = (*numbered)["name"];
  if (layout.numbered && name.ends_with('>')) {
    const std::size_t open = name.find_last_not_of("0123456789.", name.size() - 2);
    if (open != name.npos && name[open] == '<') name = name.substr(0, open);
  }
  describe_by_name(name, row);
  for (const Counter counter : {kQueued, kSubmit, kStart, kEnd}) {
    const ParsedNumber number = parse_number(line[column_name(column_of(counter))]);
    if (number.state != ParsedNumber::State::kValue || number.ambiguous) return std::nullopt;
    row.counters[counter] = number.value;
  }
  return row;
}

}  // namespace

std::optional<Provenance> read_line_log(LineReader& lines, const RowConsumer& consume) {
  const Layout* layout = find_line_layout(lines);
  if (layout == nullptr) return std::nullopt;
  if (!layout->refusal.empty()) throw refusal_of(*layout);
  lines.rewind();
  lines.commit();
  CutCounters cut(layout->may_be_cut);
  std::uint64_t broken = 0;
  std::uint64_t first_broken = 0;
  for (std::string line; lines.next(line);) {
    line = plain_line(line);
    auto captures = match_pattern(layout->line, line);
    if (auto row = captures ? row_of(std::move(*captures), *layout) : std::nullopt) {
      row->line = lines.number();
      if (!layout->converted) cut.restore(*row);
      consume(*row);
    } else if (line.find("(submit)") != std::string::npos && broken++ == 0) {
      first_broken = lines.number();
    }
  }
  Provenance provenance{.layout = layout, .notes = cut.notes()};
  if (broken != 0) {
    provenance.notes.push_back(
        fmt::format("Skipped {} that could not be read whole, the first in line {}.",
                    counted(broken, "command"), first_broken));
  }
  return provenance;
}

}  // namespace clwitness
