#pragma once

#include <string>
#include <string_view>

#include "tools/findings/device_text.h"

// Phrases that several rules use.
namespace clwitness {

// "START and END", or "every counter".
std::string counters_text(const Finding& finding);

// What to do when the finding leaves the durations of real work alone; otherwise `general`.
std::string remedy_for(const Finding& finding, std::string_view general);

}  // namespace clwitness
