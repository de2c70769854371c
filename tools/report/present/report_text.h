#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/report/report.h"

namespace clwitness {

// What fits one screen: the program's own numbers, the whole run, the top rows, and warnings.
std::string first_screen_text(const Report& report, const Palette& paint);

// Every answer with its tables, each cut to `max_rows` unless that is 0, then the findings.
std::string full_text(const Report& report, std::size_t max_rows, const Palette& paint);

}  // namespace clwitness
