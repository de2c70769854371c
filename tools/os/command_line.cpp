#include "tools/os/command_line.h"

#include <algorithm>
#include <cctype>

#include "tools/os/program.h"
#include "tools/os/system.h"

namespace clwitness::os {

CommandLine parse_command_line(const std::string& text) {
  const bool windows = kSystem == System::kWindows;
  CommandLine shell = {.words = {windows ? "cmd" : "/bin/sh", windows ? "/c" : "-c", text}};
  const std::string_view syntax = windows ? "|&<>^%\n" : "|&;<>()$`\\*?[{~#\n";
  const std::string_view in_double_quotes = windows ? "%" : "$`\\";
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };

  CommandLine line;
  std::optional<std::string> word;
  char quote = 0;
  for (const char c : text + " ") {
    if (quote != '\'' && (quote != 0 ? in_double_quotes : syntax).find(c) != text.npos)
      return shell;
    if (quote == 0 && (c == ' ' || c == '\t')) {
      if (!word) continue;
      const auto end = std::ranges::find_if_not(*word, in_name);
      if (line.words.empty() && end != word->begin() && end != word->end() && *end == '=') {
        line.variables[{word->begin(), end}] = std::string(end + 1, word->end());
      } else {
        line.words.push_back(*word);
      }
      word.reset();
      continue;
    }
    if (!word) word.emplace();
    if (quote != 0 ? c == quote : c == '"' || (c == '\'' && !windows)) {
      quote = quote != 0 ? '\0' : c;
    } else {
      *word += c;
    }
  }
  // What is no file may be one of the shell's own commands.
  const bool elsewhere = !line.words.empty() && !find_program(line.words[0]);
  return quote != 0 || elsewhere ? shell : line;
}

}  // namespace clwitness::os
