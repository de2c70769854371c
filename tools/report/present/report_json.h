#pragma once

#include <string>

#include "tools/render/document.h"
#include "tools/report/report.h"
#include "tools/verdict/verdict_json.h"

namespace clwitness {

// The object that check prints, with a key for each section of the report.
std::string report_json(const Report& report);

}  // namespace clwitness
