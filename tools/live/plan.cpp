#include "tools/live/plan.h"

#include <algorithm>

namespace clwitness::live {

Extent halved_to(Extent extent, std::size_t limit) {
  while (volume(extent) > std::max<std::size_t>(limit, 1)) *std::ranges::max_element(extent) /= 2;
  return extent;
}

Nanoseconds Step::expected_time() const {
  return duration + transfer_time(memory.empty() ? 0 : volume(extent)) + 10 * kMicrosecond;
}

StepId Plan::add(Step step) {
  step.id = next_id++;
  steps.push_back(std::move(step));
  return steps.back().id;
}

std::vector<const Step*> Plan::commands() const {
  std::vector<const Step*> found;
  for (const Step& step : steps) {
    if (step.is_command()) found.push_back(&step);
  }
  return found;
}

std::size_t Plan::host_bytes() const {
  std::size_t most = 0;
  for (const Step& step : steps) {
    for (const std::size_t index : step.memory) {
      most = std::max(most, volume(step.extent) * memory[index].pixel_bytes);
    }
  }
  return most;
}

Nanoseconds Plan::expected_time() const {
  Nanoseconds total = 0;
  for (const Step& step : steps) total += step.expected_time();
  return total;
}

}  // namespace clwitness::live
