#pragma once

#include <string>

#include "tools/cli/subcommand.h"
#include "tools/verdict/known_faults.h"

namespace clwitness::cli {

// The options of every subcommand that prints a verdict and exits by it.
struct VerdictOptions {
  std::string format = "text";
  std::string fail_on = "proven";
  KnownFaults known;

  void add_to(CLI::App& app);
  bool fails(const Finding& finding) const;
  bool fails_program(const RunVerdict& run) const;
  // In the format that was asked for, which must not be JSON.
  std::string rendered(const RunVerdict& run) const;
  int exit_status(const RunVerdict& run) const;
};

}  // namespace clwitness::cli
