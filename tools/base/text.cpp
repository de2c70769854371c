#include "tools/base/text.h"

#include <fmt/core.h>
#include <utf8/unchecked.h>

#include <algorithm>
#include <cmath>

namespace clwitness {
namespace {

// The last two are no characters, and XML refuses them.
bool steers_terminal(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

std::string escaped(std::string_view bytes, bool escape_controls) {
  std::string text;
  const auto escape = [&](auto from, auto to) {
    for (; from != to; ++from) text += fmt::format("\\x{:02x}", *from & 0xff);
  };
  for (auto next = bytes.begin(); next != bytes.end();) {
    const auto invalid = utf8::find_invalid(next, bytes.end());
    while (next != invalid) {
      const auto first = next;
      if (steers_terminal(utf8::unchecked::next(next)) && escape_controls) {
        escape(first, next);
      } else {
        text.append(first, next);
      }
    }
    if (next != bytes.end()) escape(invalid, ++next);
  }
  return text;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) { return escaped(bytes, false); }

std::string printable(std::string_view bytes) { return escaped(bytes, true); }

std::string grouped(std::uint64_t value) {
  std::string digits = std::to_string(value);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string duration_text(double nanoseconds) {
  if (std::abs(nanoseconds) < 999.5) return fmt::format("{} ns", std::llround(nanoseconds));
  double value = nanoseconds;
  const char* unit = "";
  for (const char* next : {"us", "ms", "s"}) {
    value /= 1000;
    unit = next;
    if (std::abs(value) < 999.5) break;
  }
  const int decimals = std::abs(value) < 9.995 ? 2 : std::abs(value) < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

std::string listed(const std::vector<std::string>& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? " and " : ", ";
    text += words[i];
  }
  return text;
}

std::string wrapped(std::string_view text, std::size_t indent, std::size_t width) {
  const std::size_t room = width - indent;
  std::string lines;
  while (!text.empty()) {
    std::size_t end = text.size() <= room ? text.size() : text.rfind(' ', room);
    if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
    lines.append(indent, ' ').append(text.substr(0, end)).push_back('\n');
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

}  // namespace clwitness
