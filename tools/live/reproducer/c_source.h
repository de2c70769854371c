#pragma once

#include "tools/live/reproducer/c_template.h"
#include "tools/live/reproducer/shrink.h"

namespace clwitness::live {

// A shrunk fault and where it was seen. Nothing in it comes from a traced program but numbers.
struct ShrunkFault {
  Shrunk shrunk;
  LiveDevice device;
  std::string file_name;  // of the C file, without its directory
};

// The finding must be one against the driver.
std::string c_source(const ShrunkFault& fault);

// `first` is the fault as it showed before the shrinking, in a run of `commands` commands.
std::string bug_report(const ShrunkFault& fault, const Sighting& first, std::uint64_t commands);

// Adds what assets/counter_fault.c needs to make the plan's calls.
void spell_calls(const Plan& plan, CFilling& filling);

// One kind of contradiction, as the C code that looks for it. It must be sound on any driver by
// itself, since it is all that the driver's engineers will see.
struct CCheck {
  std::string name;  // of its part of assets/counter_fault.c, after CHECKS_
  Need need = Need::kNothing;
  // What that part includes as "check", if anything.
  std::function<std::string(const Plan& plan)> lines;
};

CCheck c_check(const Contradiction& contradiction);

}  // namespace clwitness::live
