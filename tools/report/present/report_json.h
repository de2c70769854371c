#pragma once

#include <string>

#include "tools/report/report.h"

namespace clwitness {

// The object that check prints, with a key for each section of the report.
std::string report_json(const Report& report);

}  // namespace clwitness
