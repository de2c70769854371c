#pragma once

#include "tools/os/environment.h"

namespace clwitness::os {

struct CommandLine {
  EnvironmentChanges variables;  // from leading NAME=VALUE words
  std::vector<std::string> words;
};

// Words and quotes need no shell, which would hide the program and on macOS drop the inserted
// library. Any other syntax gives the words that run the system's shell on `text`.
CommandLine parse_command_line(const std::string& text);

}  // namespace clwitness::os
