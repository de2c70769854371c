#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

// The files of --keep-source, and the little that must be understood of OpenCL C and its options.
// The tool includes this too.
namespace clwitness::layer::capture {

// Comes before each unit's source.
inline constexpr std::string_view kOptionsLine = "// Build options: ";

// From the trace's directory.
inline std::string kept_source_name(std::uint64_t program_hash) {
  char name[32];
  std::snprintf(name, sizeof name, "sources/%016llx.cl",
                static_cast<unsigned long long>(program_hash));
  return name;
}

// Calls `visit(line, whether it begins inside a block comment)`.
template <typename Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (bool commented = false; !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    visit(line, commented);
    for (std::size_t at = 0; at + 1 < line.size(); ++at) {
      const std::string_view pair = line.substr(at, 2);
      if (!commented && pair == "//") break;
      if (pair == (commented ? "*/" : "/*")) commented = !commented, ++at;
    }
  }
}

// What follows `#name` on the line; empty for any other line.
inline std::string_view directive(std::string_view line, std::string_view name) {
  for (const std::string_view word : {std::string_view("#"), name, std::string_view()}) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with(word)) return {};
    line.remove_prefix(word.size());
  }
  return line;
}

// X for each `-DX` or `-D X`, when `flag` is "-D". Double quotes keep a word together.
inline std::vector<std::string> option_values(std::string_view options, std::string_view flag) {
  std::vector<std::string> values;
  std::string word;
  bool quoted = false;
  for (const char c : std::string(options) + ' ') {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || (c & 0xff) > ' ') {
      word += c;
    } else if (word != flag) {
      if (word.starts_with(flag)) values.push_back(word.substr(flag.size()));
      word.clear();
    }
  }
  return values;
}

}  // namespace clwitness::layer::capture
