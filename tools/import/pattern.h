#pragma once

#include <map>
#include <optional>
#include <string_view>

namespace clwitness {

// What the holes of a pattern took, by their names.
using Captures = std::map<std::string_view, std::string_view>;

// Matches all of `text` to a pattern such as "<name> took <time> ns". A hole takes the text up to
// the first place where the words after it stand, so the time is linear in the text's length.
std::optional<Captures> match_pattern(std::string_view pattern, std::string_view text);

}  // namespace clwitness
