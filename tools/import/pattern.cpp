#include "tools/import/pattern.h"

#include <algorithm>

namespace clwitness {
namespace {

std::string_view take_until(std::string_view& text, char mark) {
  const std::string_view before = text.substr(0, text.find(mark));
  text.remove_prefix(std::min(before.size() + 1, text.size()));
  return before;
}

}  // namespace

std::optional<Captures> match_pattern(std::string_view pattern, std::string_view text) {
  const std::string_view opening = take_until(pattern, '<');
  if (!text.starts_with(opening)) return std::nullopt;
  text.remove_prefix(opening.size());
  Captures captures;
  while (!pattern.empty()) {
    const std::string_view hole = take_until(pattern, '>');
    const std::string_view words = take_until(pattern, '<');
    const std::size_t end = pattern.empty() ? text.rfind(words) : text.find(words);
    if (end == std::string_view::npos) return std::nullopt;
    if (!hole.empty()) captures[hole] = text.substr(0, end);
    text.remove_prefix(end + words.size());
  }
  return text.empty() ? std::optional(captures) : std::nullopt;
}

}  // namespace clwitness
