#include "tools/live/reproducer/c_text.h"

#include <fmt/core.h>

#include <cctype>

#include "tools/base/text.h"

namespace clwitness::live {
namespace {

bool is_word_at(std::string_view text, std::size_t at) {
  return at < text.size() && (std::isalnum(text[at] & 0xff) != 0 || text[at] == '_');
}

}  // namespace

std::string filled(std::string_view text, const Values& values, std::string_view mark) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(mark)) != text.npos;) {
    result += text.substr(0, at);
    std::string name;
    for (at += mark.size(); is_word_at(text, at); ++at) name += text[at];
    result += values.at(name);
    text.remove_prefix(at);
  }
  return result.append(text);
}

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

std::string c_string_lines(std::string_view text) {
  std::string literals;
  do {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
    literals += (literals.empty() ? "" : "\n      ") + c_string(line);
    text.remove_prefix(line.size());
  } while (!text.empty());
  return literals;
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
  for (std::size_t at = code.find(identifier); at != std::string_view::npos;
       at = code.find(identifier, at + 1)) {
    if (!is_word_at(code, at - 1) && !is_word_at(code, at + identifier.size())) return true;
  }
  return false;
}

}  // namespace clwitness::live
