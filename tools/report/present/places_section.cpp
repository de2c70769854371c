#include <fmt/core.h>

#include <algorithm>

#include "tools/base/text.h"
#include "tools/model/shape_text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

void add_place_time(ReportRow& row, const PlaceTime& time) {
  const std::string_view mark = time.estimated ? kAbout : time.bounded ? kAtMost : "";
  row.count("commands", "commands", time.commands)
      .time("device_ns", "", time.kernels + time.transfers)
      .time("kernels_ns", "kernels", time.kernels, mark)
      .withhold_if(time.kernels == 0)
      .time("transfers_ns", "transfers", time.transfers, mark)
      .withhold_if(time.transfers == 0)
      .time("calls_ns", "in calls", time.calls)
      .text("longest", "mostly", time.by_kind.heaviest())
      .text("basis", "",
            std::string(time.bounded ? "host bound" : "measured") +
                (time.estimated ? ", sampled" : ""));
}

Listing regions_table(const Places& places) {
  Listing table{.key = "regions",
                .title = "Regions",
                .note =
                    "Each includes the regions inside it. Total is the host's time in the region, "
                    "and \"in calls\" its time in OpenCL calls there. A command counts where it "
                    "was enqueued, even if it ran later.",
                .first_screen = {"region", "count", "total_ns", "commands", "kernels_ns",
                                 "transfers_ns", "longest"}};
  for (const auto& [path, time] : places.regions) {
    ReportRow& row = table.add_row()
                         .text("region", "region", path)
                         .count("count", "entered", time.stays.count())
                         .time("total_ns", "total", time.stays.total())
                         .time("median_ns", "median", time.stays.median())
                         .withhold_if(!is_typical(time.stays))
                         .time("from_ns", "", only_if(!time.stays.empty(), time.from))
                         .time("to_ns", "", only_if(!time.stays.empty(), time.to));
    add_place_time(row, time);
  }
  table.sort_descending("total_ns");
  return table;
}

Listing call_sites_table(const Places& places) {
  Listing table{.key = "call_sites",
                .title = "Call sites",
                .first_screen = {"site", "function", "commands", "kernels_ns", "transfers_ns",
                                 "calls_ns", "longest"}};
  for (const auto& [site, time] : places.call_sites) {
    ReportRow& row = table.add_row()
                         .text("site", "enqueued at", call_site_text(site))
                         .name("function", "in", site.function)
                         .text("file", "", site.file)
                         .count("line", "", only_if(site.line != 0, site.line));
    add_place_time(row, time);
  }
  table.sort_descending("device_ns");
  return table;
}

}  // namespace

Section places_section(const Report& report) {
  const Places& places = report.analysis.places;
  Section section{"by_place", "Which phase, and which line?"};
  section.tables = {regions_table(places), call_sites_table(places)};
  const auto region = std::ranges::max_element(
      places.regions, {}, [](const auto& entry) { return entry.second.stays.total(); });
  if (region != places.regions.end()) {
    section.say("region", fmt::format("The longest region is `{}`: {} in all.", region->first,
                                      duration_text(region->second.stays.total())));
  }
  const auto site = std::ranges::max_element(places.call_sites, {}, [](const auto& entry) {
    return entry.second.kernels + entry.second.transfers;
  });
  if (site != places.call_sites.end()) {
    section.say("call-site", fmt::format("The most device time was enqueued at `{}`.",
                                         call_site_text(site->first)));
  }
  return section;
}

}  // namespace clwitness
