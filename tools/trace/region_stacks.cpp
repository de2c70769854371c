#include "tools/trace/region_stacks.h"

#include "tools/trace/definitions.h"
#include "tools/trace/limits.h"

namespace clwitness {

void RegionStacks::move_to(std::uint32_t thread, HostTime time, const v1::Regions& record) {
  std::vector<RegionSpan>& stack = open_[thread];
  std::size_t depth = 0;
  for (const std::string& name : record.names()) {
    if (depth == limits::kRegionDepth) break;
    const auto region =
        regions_.id_of({model_text(name), depth > 0 ? stack[depth - 1].region : RegionId{}});
    if (depth == stack.size() || stack[depth].region != region) {
      leave(stack, depth, time);
      stack.push_back({.region = region, .thread = thread, .entered = time});
    }
    ++depth;
  }
  leave(stack, depth, time);
  if (stack.empty()) open_.erase(thread);
}

void RegionStacks::finish(HostTime end) {
  for (auto& [thread, stack] : open_) leave(stack, 0, end);
  open_.clear();
}

void RegionStacks::leave(std::vector<RegionSpan>& stack, std::size_t depth, HostTime time) {
  for (; stack.size() > depth; stack.pop_back()) {
    stack.back().left = time;
    spans_.push_back(stack.back());
  }
}

}  // namespace clwitness
