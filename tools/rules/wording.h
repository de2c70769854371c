#pragma once

#include <string>
#include <string_view>

#include "tools/verdict/finding.h"

// Phrases that several rules use.
namespace clwitness {

// "3 commands (BARRIER and MARKER)".
std::string commands_text(const Finding& finding);

// "START and END", or "every counter".
std::string counters_text(const Finding& finding);

// What to do when the finding leaves the durations of real work alone; otherwise `general`.
std::string remedy_for(const Finding& finding, std::string_view general);

}  // namespace clwitness
