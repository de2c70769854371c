#pragma once

#include "tools/facts/timed_command.h"

namespace clwitness {

// Derives a device's facts in the first pass over a trace, all but the histories of its clocks.
class FactFinder {
 public:
  explicit FactFinder(DeviceFacts& facts) : facts_(facts) {}

  // Before any rule has seen the command.
  void add(const TimedCommand& timed);

  // Completes the facts, all but the clocks: the pass that is ending still refers to the old ones.
  [[nodiscard]] ClockDomains finish();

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

// Those take a pass of their own, once the clocks are known.
void find_histories(DeviceFacts& facts);

}  // namespace clwitness
