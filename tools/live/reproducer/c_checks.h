#pragma once

#include <functional>
#include <string>

#include "tools/live/plan/plan.h"
#include "tools/proof/contradiction.h"

namespace clwitness::live {

// One kind of contradiction, as the C code that looks for it. It must be sound on any driver by
// itself, since it is all that the driver's engineers will see.
struct CCheck {
  enum class Need : std::uint8_t { kNothing, kNeedsWork, kNeedsSpread };  // see ShrinkGoal

  std::string name;  // of its part of assets/counter_fault.c, after CHECKS_
  Need need = Need::kNothing;
  // What that part includes as "check", if anything.
  std::function<std::string(const Plan& plan)> lines;
};

CCheck c_check(const Contradiction& contradiction);

}  // namespace clwitness::live
