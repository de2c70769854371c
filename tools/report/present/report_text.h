#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/report/report.h"

namespace clwitness {

// The answers first, then the tables, each cut to `max_rows` unless that is 0, then the findings.
std::string report_text(const Report& report, std::size_t max_rows, const Palette& paint);

}  // namespace clwitness
