#pragma once

#include "tools/rules/rule.h"

namespace clwitness {

// What the two rules about jumps of the clock share. The jumps are found in
// tools/clock/course_finder.cpp; these rules own the commands that were in flight across one.
class JumpRule : public Rule {
 public:
  void examine(Subject& subject) override;

 protected:
  JumpRule(DeviceCase& device_case, bool idle) : Rule(device_case), idle_(idle) {}

  // Stale times lag by varying amounts, which looks like jumps. False when they are not the cause.
  bool fold_into_stale(Conclusions& conclusions) const;

  // Counts the jumps, not the commands.
  Tally jumps_tally(const JumpSummary& summary) const;

 private:
  bool idle_;
  Tally touched_;
};

}  // namespace clwitness
