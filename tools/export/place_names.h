#pragma once

#include <string>
#include <vector>

#include "tools/model/shape_text.h"

namespace clwitness {

// The queue's label in an imported table, or else "q1".
inline std::string queue_label(const TraceInfo& info, const Queue& queue) {
  const auto found = info.queue_labels.find(queue.id);
  return found != info.queue_labels.end() ? found->second : "q" + std::to_string(queue.id);
}

// The paths of a file's regions and the texts of its call sites, each made once.
struct PlaceNames {
  explicit PlaceNames(const TraceInfo& info) {
    for (RegionId id = 0; id < info.regions.size(); ++id) regions.push_back(region_path(info, id));
    for (const CallSite& site : info.call_sites) call_sites.push_back(call_site_text(site));
  }

  std::vector<std::string> regions;
  std::vector<std::string> call_sites;
};

}  // namespace clwitness
