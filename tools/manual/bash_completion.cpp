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
std::string completion_arms(const CLI::App& command) {
  std::string arms;
  std::string flags = "--help";
  std::string arguments;
  for (const CLI::Option* option : shown_options(command)) {
    append_words(flags, flags_of(*option));
    if (!option->nonpositional()) append_words(arguments, choices_of(*option));
    if (option->get_items_expected_max() == 0) continue;
    const std::string choices = CLI::detail::join(choices_of(*option), " ");
    for (const std::string& flag : flags_of(*option)) {
      arms += fmt::format("      {},{}) words='{}' ;;\n", command.get_name(), flag, choices);
    }
  }
  return arms +
         fmt::format("      {},*) if [[ $word == -* ]]; then words='{}'; else words='{}'; fi ;;\n",
                     command.get_name(), flags, arguments);
}

}  // namespace

std::string bash_completion(const CLI::App& program) {
  std::string first_words;
  std::string arms;
  for (const CLI::App* command : shown_subcommands(program)) {
    append_words(first_words, {command->get_name()});
    arms += completion_arms(*command);
  }
  for (const CLI::Option* option : shown_options(program))
    append_words(first_words, flags_of(*option));
  return fmt::format(kCompletionScript, first_words, arms);
}

}  // namespace clwitness
