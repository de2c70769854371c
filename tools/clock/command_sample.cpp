#include "tools/clock/command_sample.h"

#include <algorithm>
#include <utility>

namespace clwitness {
namespace {

constexpr std::size_t kMaxSampled = 1024;

}  // namespace

void CommandSample::add(const CommandTimes& times) {
  if (times.usable == 0 || !is_known(times.entered)) return;
  place(times);
  while (commands_.size() > kMaxSampled) {
    period_ = std::max<std::int64_t>(2 * period_, 1024);
    for (const CommandTimes& kept : std::exchange(commands_, {})) place(kept);
  }
}

void CommandSample::place(const CommandTimes& times) {
  // Calls of different threads overlap, so they may return in another order than they entered.
  if (!commands_.empty() && times.entered < commands_.back().entered) return;
  if (commands_.empty() || times.entered - period_start_ >= period_) {
    commands_.push_back(times);
    period_start_ = times.entered;
  } else if (times.first().width() < commands_.back().first().width()) {
    commands_.back() = times;
  }
}

}  // namespace clwitness
