#pragma once

#include <string>
#include <vector>

#include "tools/base/terminal.h"
#include "tools/render/document.h"

namespace clwitness {

std::string toned(const std::string& text, Tone tone, const Palette& paint);

// The columns of `table` at the given indices, under their headings. A ranked table is cut to about
// `max_lines` lines, unless that is 0. Empty when there is nothing to show.
std::string table_text(const Listing& table, std::vector<std::size_t> shown, std::size_t max_lines,
                       const Palette& paint);

}  // namespace clwitness
