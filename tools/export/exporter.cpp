#include "tools/export/exporter.h"

#include "tools/model/shape_text.h"

namespace clwitness {

PlaceNames::PlaceNames(const TraceInfo& info) {
  for (std::size_t id = 0; id < info.regions.size(); ++id) {
    regions.push_back(region_path(info, static_cast<RegionId>(id)));
  }
  for (const CallSite& site : info.call_sites) call_sites.push_back(call_site_text(site));
}

}  // namespace clwitness
