#include "tools/import/line_log.h"

#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/import/cells.h"
#include "tools/import/command_names.h"
#include "tools/import/number.h"

namespace clwitness {
namespace {

// Absent when a counter is no whole number, as when two threads wrote at once.
std::optional<Row> row_of(const Captures& line) {
  Row row{.device = std::string(line["device"]), .queue = std::string(line["queue"])};
  const auto numbered = match_pattern("<name> (enqueue <>)", line["name"]);
  describe_by_name(numbered ? (*numbered)["name"] : line["name"], row);
  for (const Counter counter : {kQueued, kSubmit, kStart, kEnd}) {
    const ParsedNumber number = parse_number(line[column_name(column_of(counter))]);
    if (number.state != ParsedNumber::State::kValue || number.ambiguous) return std::nullopt;
    row.counters[counter] = number.value;
  }
  return row;
}

}  // namespace

std::optional<Captures> match_line(std::string_view pattern, std::string_view line) {
  return match_pattern(pattern, trimmed(line));
}

std::vector<std::string> read_line_log(std::string_view pattern, LineReader& lines,
                                       const RowConsumer& consume) {
  std::uint64_t broken = 0;
  std::uint64_t first_broken = 0;
  for (std::string line; lines.next(line);) {
    const auto captures = match_line(pattern, line);
    if (auto row = captures ? row_of(*captures) : std::nullopt) {
      row->line = lines.number();
      consume(*row);
    } else if (line.find("(submit)") != std::string::npos && broken++ == 0) {
      first_broken = lines.number();
    }
  }
  if (broken == 0) return {};
  return {fmt::format("Skipped {} that could not be read whole, the first in line {}.",
                      counted(broken, "command"), first_broken)};
}

}  // namespace clwitness
