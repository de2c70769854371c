#pragma once

#include <string>
#include <vector>

namespace clwitness {

// An option, or a positional argument when it has no flags.
struct OptionHelp {
  std::vector<std::string> flags;  // "-o", "--output"
  std::string value;               // "FILE" or "text|json"; empty when it takes none
  std::vector<std::string> choices;
  std::string description;
  bool required = false;
  bool repeats = false;
};

// What --help says of the program or of one subcommand.
struct CommandHelp {
  std::string name;
  std::string summary;
  std::string footer;
  std::vector<OptionHelp> options;
};

struct ProgramHelp {
  CommandHelp program;
  std::vector<CommandHelp> subcommands;
};

std::string man_page(const ProgramHelp& help);

std::string bash_completion(const ProgramHelp& help);

}  // namespace clwitness
