#include "tools/live/reproducer/c_text.h"

#include <fmt/core.h>

#include <cctype>

#include "tools/base/text.h"

namespace clwitness::live {

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '\n') {
      literal += "\\n";
    } else if (c == '"' || c == '\\' || c == '?') {  // "??" would start a trigraph
      literal += {'\\', c};
    } else if (c >= ' ' && c <= '~') {
      literal += c;
    } else {
      literal += fmt::format("\\{:03o}", c & 0xff);
    }
  }
  return literal + '"';
}

std::string c_comment_text(std::string_view text) {
  std::string safe = printable(text);
  for (char& c : safe) {
    if (c == '*' || c == '\\' || c == '?') c = '_';
  }
  return safe;
}

std::string c_line(std::size_t indent, std::string_view statement) {
  constexpr std::size_t kColumns = 100;
  constexpr std::size_t kContinuation = 4;
  std::string lines;
  for (std::size_t lead = indent;; lead = indent + kContinuation) {
    const std::size_t room = kColumns - lead;
    const std::size_t comma =
        statement.size() > room ? statement.rfind(", ", room - 1) : std::string_view::npos;
    if (comma == std::string_view::npos) return lines.append(lead, ' ').append(statement) + '\n';
    lines.append(lead, ' ').append(statement.substr(0, comma + 1)).push_back('\n');
    statement.remove_prefix(comma + 2);
  }
}

bool mentions(std::string_view code, std::string_view identifier) {
  const auto is_word = [&](std::size_t at) {
    return at < code.size() && (std::isalnum(code[at] & 0xff) != 0 || code[at] == '_');
  };
  for (std::size_t at = code.find(identifier); at != std::string_view::npos;
       at = code.find(identifier, at + 1)) {
    if (!is_word(at - 1) && !is_word(at + identifier.size())) return true;
  }
  return false;
}

}  // namespace clwitness::live
