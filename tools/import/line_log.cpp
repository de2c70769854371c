#include "tools/import/line_log.h"

#include <fmt/core.h>

#include <algorithm>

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

std::string plain_line(std::string_view line) {
  std::string plain;
  for (line = trimmed(line); !line.empty();) {
    const std::size_t blank = line.starts_with("\xc2\xa0")                      ? 2
                              : line.starts_with(' ') || line.starts_with('\t') ? 1
                                                                                : 0;
    if (line.starts_with("\x1b[")) {
      line.remove_prefix(std::min(line.find_first_not_of("0123456789;", 2), line.size() - 1) + 1);
      continue;
    }
    if (blank == 0 || !plain.ends_with(' ')) plain += blank == 0 ? line.front() : ' ';
    line.remove_prefix(std::max<std::size_t>(blank, 1));
  }
  return plain;
}

std::vector<std::string> read_line_log(std::string_view pattern, LineReader& lines,
                                       const RowConsumer& consume) {
  std::uint64_t broken = 0;
  std::uint64_t first_broken = 0;
  for (std::string line; lines.next(line);) {
    line = plain_line(line);
    const auto captures = match_pattern(pattern, line);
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
