#pragma once

#include <map>
#include <vector>

#include "tools/trace/definitions.h"
#include "tools/trace/limits.h"

namespace clwitness {

// The regions that each thread is in.
class RegionStacks {
 public:
  explicit RegionStacks(Table& table) : table_(table) {}

  void move_to(std::uint32_t thread, HostTime time, const v1::Regions& record) {
    std::vector<RegionSpan>& stack = open_[thread];
    std::size_t depth = 0;
    for (const std::string& name : record.names()) {
      if (depth == limits::kRegionDepth) break;
      const RegionId parent = depth > 0 ? stack[depth - 1].region : 0;
      const RegionId region = table_.intern(Region{model_text(name), parent});
      if (depth == stack.size() || stack[depth].region != region) {
        leave(stack, depth, time);
        stack.push_back({.region = region, .thread = thread, .entered = time});
      }
      ++depth;
    }
    leave(stack, depth, time);
    if (stack.empty()) open_.erase(thread);
  }

  void finish(HostTime end) {
    for (auto& [thread, stack] : open_) leave(stack, 0, end);
  }

  RegionId innermost(std::uint32_t thread) const {
    const auto found = open_.find(thread);
    return found != open_.end() ? found->second.back().region : 0;
  }

 private:
  void leave(std::vector<RegionSpan>& stack, std::size_t depth, HostTime time) {
    for (; stack.size() > depth; stack.pop_back()) {
      stack.back().left = time;
      table_.region_spans.push_back(stack.back());
    }
  }

  Table& table_;
  std::map<std::uint32_t, std::vector<RegionSpan>> open_;  // by thread; none is empty
};

}  // namespace clwitness
