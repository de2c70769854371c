#pragma once

#include <string>
#include <vector>

#include "tools/import/line_reader.h"
#include "tools/import/row.h"

// Printouts in which a label stands before each counter: "Start : 1930", one or several a line,
// among lines of other output.
namespace clwitness {

// Whether the first `bytes` of the text give a start and an end.
bool has_labelled_counters(LineReader& lines, std::size_t bytes);

std::vector<std::string> read_labelled_log(LineReader& lines, const RowConsumer& consume);

}  // namespace clwitness
