#pragma once

#include <map>
#include <vector>

#include "clwitness/v1/trace.pb.h"
#include "tools/table/table.h"
#include "tools/trace/name_table.h"

namespace clwitness {

// The regions that each thread is in.
class RegionStacks {
 public:
  explicit RegionStacks(Table& table) : regions_(table.info.regions), spans_(table.region_spans) {}

  void move_to(std::uint32_t thread, HostTime time, const v1::Regions& record);
  void finish(HostTime end);

  RegionId innermost(std::uint32_t thread) const {
    const auto found = open_.find(thread);
    return found != open_.end() ? found->second.back().region : 0;
  }

 private:
  void leave(std::vector<RegionSpan>& stack, std::size_t depth, HostTime time);

  NameTable<Region> regions_;
  std::vector<RegionSpan>& spans_;
  std::map<std::uint32_t, std::vector<RegionSpan>> open_;  // by thread; none is empty
};

}  // namespace clwitness
