#pragma once

#include <string>
#include <vector>

#include "tools/cli/subcommand.h"
#include "tools/verdict/verdict.h"

namespace clwitness::cli {

// The options of every subcommand that prints a verdict and exits by it.
struct VerdictOptions {
  std::string format = "text";
  std::string fail_on = "proven";
  std::vector<std::string> ignored;

  void add_to(CLI::App& app);
  int exit_status(Verdict verdict) const;
};

}  // namespace clwitness::cli
