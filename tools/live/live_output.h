#pragma once

#include <string>

#include "tools/base/terminal.h"
#include "tools/live/live.h"

// What `check` prints about the new traces, and then what only a live run knows.
namespace clwitness::live {

std::string live_text(const LiveResult& result, const Palette& paint);
std::string live_json(const LiveResult& result);

}  // namespace clwitness::live
