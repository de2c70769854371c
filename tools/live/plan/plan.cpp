#include "tools/live/plan/plan.h"

#include <algorithm>

namespace clwitness::live {

Extent halved_to(Extent extent, std::size_t limit) {
  while (volume(extent) > std::max<std::size_t>(limit, 1)) *std::ranges::max_element(extent) /= 2;
  return extent;
}

Nanoseconds Action::expected_time() const {
  return duration + transfer_time(memory.empty() ? 0 : volume(extent)) + 10 * kMicrosecond;
}

ActionId Plan::add(Action action) {
  action.id = next_id++;
  actions.push_back(std::move(action));
  return actions.back().id;
}

std::vector<const Action*> Plan::commands() const {
  std::vector<const Action*> found;
  for (const Action& action : actions) {
    if (action.is_command()) found.push_back(&action);
  }
  return found;
}

bool Plan::has_handshakes() const { return std::ranges::any_of(actions, &Action::handshake); }

std::size_t Plan::host_bytes() const {
  std::size_t most = 0;
  for (const Action& action : actions) {
    for (const std::size_t index : action.memory) {
      most = std::max(most, volume(action.extent) * memory[index].pixel_bytes);
    }
  }
  return most;
}

Nanoseconds Plan::expected_time() const {
  Nanoseconds total = 0;
  for (const Action& action : actions) total += action.expected_time();
  return total;
}

}  // namespace clwitness::live
