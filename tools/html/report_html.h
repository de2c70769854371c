#pragma once

#include <string>

#include "tools/report/report.h"

namespace clwitness {

// One page that needs no other file and no network. The report must have a timeline.
std::string report_html(const Report& report);

}  // namespace clwitness
