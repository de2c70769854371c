#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace clwitness {

// What the holes of a pattern took, by their names.
class Captures {
 public:
  void add(std::string_view hole, std::string_view text) { texts_.emplace_back(hole, text); }
  // Empty when the pattern has no such hole.
  std::string_view operator[](std::string_view hole) const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> texts_;
};

// Matches all of `text` to a pattern such as "<name> took <time> ns". A hole takes the text up to
// the first place where the words after it stand, so the time is linear in the text's length.
std::optional<Captures> match_pattern(std::string_view pattern, std::string_view text);

}  // namespace clwitness
