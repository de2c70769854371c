#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clwitness {

// Valid UTF-8: each byte that is not part of a valid sequence becomes "\xNN".
std::string valid_utf8(std::string_view bytes);

// Safe on a terminal and on one line: also escapes control and text-direction characters.
std::string printable(std::string_view bytes);

// 1234567 as "1,234,567".
std::string grouped(std::uint64_t value);

// "1 command", "2,000 commands". The noun must form its plural with "s".
std::string counted(std::uint64_t count, std::string_view noun);

// Three significant digits and a unit: "905 ms", "1.25 us", "-40 ns".
std::string duration_text(double nanoseconds);

// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& words);

// Breaks `text` into lines of at most `width` columns, each led by `indent` spaces and ended by a
// newline.
std::string wrapped(std::string_view text, std::size_t indent, std::size_t width = 96);

}  // namespace clwitness
