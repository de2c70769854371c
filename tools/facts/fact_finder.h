#pragma once

#include "tools/facts/timed_command.h"

namespace clwitness {

// Derives a device's facts in the first pass over a trace. Only the histories of its clocks need a
// pass of their own.
class FactFinder {
 public:
  explicit FactFinder(DeviceFacts& facts) : facts_(facts) {}

  // Before any rule has seen the command.
  void add(const TimedCommand& timed);

  // Completes the facts, all but the clocks: the pass that is ending still refers to the old ones.
  [[nodiscard]] ClockDomains finish(const SystemClocks& system_clocks, const Integrity& integrity);

  // Whether the rules were right to assume a clock that counts nanoseconds and is never stuck.
  // Second clocks and shared counters never come without a contradiction, so the rules notice
  // those.
  bool is_plain(const ClockDomains& clocks) const;

 private:
  DeviceFacts& facts_;
  ConstantFinder constants_;
  std::vector<CommandSample> samples_;  // by CommandKind::type_index
  std::optional<Stamp> first_reading_;
};

}  // namespace clwitness
