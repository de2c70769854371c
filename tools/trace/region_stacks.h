#pragma once

#include <map>
#include <vector>

#include "clwitness/v1/trace.pb.h"
#include "tools/model/observer.h"
#include "tools/trace/name_table.h"

namespace clwitness {

// The regions that each thread is in. The observer hears of a region when the thread leaves it.
class RegionStacks {
 public:
  RegionStacks(std::vector<Region>& regions, TraceObserver& observer)
      : regions_(regions), observer_(observer) {}

  void move_to(std::uint32_t thread, HostTime time, const v1::Regions& record);
  void finish(HostTime end);

  RegionId innermost(std::uint32_t thread) const {
    const auto found = open_.find(thread);
    return found != open_.end() ? found->second.back().region : 0;
  }

 private:
  void leave(std::vector<RegionSpan>& stack, std::size_t depth, HostTime time);

  NameTable<Region> regions_;
  TraceObserver& observer_;
  std::map<std::uint32_t, std::vector<RegionSpan>> open_;  // by thread; none is empty
};

}  // namespace clwitness
