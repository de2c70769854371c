#pragma once

#include <string>
#include <vector>

#include "tools/import/line_reader.h"
#include "tools/import/pattern.h"
#include "tools/import/row.h"

// Logs that give each command one line, among lines of other output.
namespace clwitness {

// As its tool wrote it, before a terminal coloured it or a web page changed its spaces.
std::string plain_line(std::string_view line);

std::vector<std::string> read_line_log(std::string_view pattern, LineReader& lines,
                                       const RowConsumer& consume);

}  // namespace clwitness
