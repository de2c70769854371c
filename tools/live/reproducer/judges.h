#pragma once

#include <string>
#include <string_view>

#include "tools/live/synthetic_kernels.h"

namespace clwitness::live {

// The part of a reproducer that decides whether one rule's fault shows. It must be sound on any
// driver by itself, since it is all that the driver's engineers will see.
struct Judge {
  std::string_view rule;
  // Defines judge(), which runs after the last round.
  std::string_view code;
  // The lines of judge() that depend on the plan, for the "@" in `code`.
  std::string (*plan_lines)(const Plan& plan, const Speed& speed) = nullptr;
  // Replaces the usual way of reading counter k of command c into *value.
  std::string_view reading;
  // Runs in main() before the queues are made.
  std::string_view opening;
  bool needs_work = false;    // see ShrinkGoal
  bool needs_spread = false;  // likewise
};

// Null for a rule that is about the program, and so has no reproducer.
const Judge* find_judge(std::string_view rule);

}  // namespace clwitness::live
