#pragma once

#include "tools/rules/rule.h"

namespace clwitness {

// What the two rules about jumps of a clock share. The jumps are facts (tools/clock/jump_finder.h);
// these rules report them, and blame the commands that were in flight across one.
class JumpRule : public Rule {
 public:
  void examine(CheckedCommand& checked) override;
  void finish(const RunEnd& end) override;

 protected:
  JumpRule(const DeviceFacts& facts, std::size_t rank, bool idle)
      : Rule(facts, rank), idle_(idle) {}

  // Makes the finding one about the jumps, rather than about the commands across them.
  void count_jumps(Finding& finding) const;

  // After finish(): the jumps of all clock domains, and the clock with the largest.
  JumpSummary jumps_;
  ClockModel jumped_clock_ = facts_.nominal_clock();

 private:
  bool idle_;
};

}  // namespace clwitness
