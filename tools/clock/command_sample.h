#pragma once

#include <vector>

#include "tools/clock/stamp.h"

namespace clwitness {

// A bounded choice of a device's commands: all of a short run, and of a long one the most tightly
// bracketed in each period of time. In order of entry.
class CommandSample {
 public:
  void add(const CommandTimes& times);

  const std::vector<CommandTimes>& commands() const { return commands_; }

 private:
  void place(const CommandTimes& times);

  std::vector<CommandTimes> commands_;
  std::int64_t period_ = 0;
  HostTime period_start_ = 0;
};

}  // namespace clwitness
