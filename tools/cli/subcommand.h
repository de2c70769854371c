#pragma once

#include <CLI/App.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "tools/base/output_file.h"

namespace clwitness::cli {

// Runs a subcommand whose arguments have been parsed, and returns the exit status.
using Action = std::function<int()>;

// A constant of this type in a subcommand's file adds it to the program.
struct Subcommand {
  // Declares the options on `app`.
  using Define = Action (*)(CLI::App& app);

  Subcommand(int help_position, const char* command_name, const char* help, Define define_options)
      : position(help_position), name(command_name), summary(help), define(define_options) {
    all().push_back(this);
  }

  static std::vector<const Subcommand*>& all() {
    static std::vector<const Subcommand*> subcommands;
    return subcommands;
  }

  int position;
  const char* name;
  const char* summary;
  Define define;
};

// For an Action whose whole result is this text. Returns its exit status.
inline int print_result(std::string_view text) {
  OutputFile output("-");
  output.write(text);
  output.commit();
  return 0;
}

}  // namespace clwitness::cli
