#pragma once

#include <string_view>

#include "tools/findings/finding.h"

namespace clwitness {

// A rule's documentation. Each text is one plain paragraph.
struct RulePage {
  enum class Scope : std::uint8_t {
    kCommands,  // a fault of the driver on some commands
    kClock,     // a fault of the driver's whole clock, whatever commands show it
    kProgram,   // the program's own mistake
  };

  std::string_view id;
  Level level;  // the gravest that it reports
  std::string_view summary;
  std::string_view specification;  // what OpenCL requires
  std::string_view proof;          // what the rule proves, and what it lets pass
  std::string_view consequence;    // why it matters
  std::string_view remedy;         // what to do
  // Its title in the OpenCL API specification, whose numbers change between revisions.
  std::string_view section = "Profiling Operations on Memory Objects and Kernels";
  std::string_view inference = {};  // what we conclude from it, beyond what it says
  std::string_view example = {};
  Scope scope = Scope::kCommands;
};

}  // namespace clwitness
