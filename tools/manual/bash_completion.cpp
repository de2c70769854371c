#include <fmt/core.h>

#include "tools/manual/manual.h"

namespace clwitness {
namespace {

// With no words to offer, `-o default` leaves the shell to complete file names. After "--" the
// line is another program's. Bash splits "--format=json" into three words.
constexpr char kCompletionScript[] =
    R"bash(# Completion for clwitness. Made by `clwitness generate bash`.
_clwitness() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=''
  COMPREPLY=()
  if [[ $previous == -- ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return
  fi
  [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]] || return 0
  [[ $word != = ]] || word=''
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  if ((COMP_CWORD == 1)); then
    words='{}'
  else
    case ${{COMP_WORDS[1]}},$previous in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _clwitness clwitness
)bash";

void append_words(std::string& line, const std::vector<std::string>& words) {
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + word;
}

// The `case` arms of one subcommand: one for each flag that takes a value, then one for the rest.
std::string completion_arms(const CommandHelp& command) {
  std::string arms;
  std::string flags = "--help";
  std::string arguments;
  for (const OptionHelp& option : command.options) {
    append_words(flags, option.flags);
    if (option.flags.empty()) append_words(arguments, option.choices);
    if (option.value.empty()) continue;
    std::string choices;
    append_words(choices, option.choices);
    for (const std::string& flag : option.flags) {
      arms += fmt::format("      {},{}) words='{}' ;;\n", command.name, flag, choices);
    }
  }
  return arms +
         fmt::format("      {},*) if [[ $word == -* ]]; then words='{}'; else words='{}'; fi ;;\n",
                     command.name, flags, arguments);
}

}  // namespace

std::string bash_completion(const ProgramHelp& help) {
  std::string first_words;
  std::string arms;
  for (const CommandHelp& command : help.subcommands) {
    append_words(first_words, {command.name});
    arms += completion_arms(command);
  }
  for (const OptionHelp& option : help.program.options) append_words(first_words, option.flags);
  return fmt::format(kCompletionScript, first_words, arms);
}

}  // namespace clwitness
