// "Which phase, and which line?": time by region and by call site.

#include "tools/model/shape_text.h"
#include "tools/report/question.h"
#include "tools/verdict/total_fields.h"

namespace clwitness {
namespace {

// The commands that were enqueued in one place, and what the host did there.
struct Place {
  std::uint64_t commands = 0;
  RunTally kernels;
  RunTally transfers;
  Weights by_kind;  // device time
  IdleTimes idle{};

  double building = 0;
  TimeParts in_calls;  // other than builds
  Weights waited_for;

  Distribution stays;     // of a region
  double unrecorded = 0;  // of the stays, outside recorded calls
  Interval span;

  double device_time() const { return kernels.time() + transfers.time(); }
  double call_time() const { return building + in_calls.total(); }

  void add(const ReportedTrace& trace, const Timing& timing) {
    commands += timing.count;
    if (!timing.works()) return;
    Tally& tally = (timing.shape->kind->is_kernel() ? kernels : transfers).of(trace);
    const double before = tally.total().time().value_or(0);
    tally.add(timing);
    by_kind[trace.phrases[timing.shape->kind->id]] += tally.total().time().value_or(0) - before;
  }

  void add(const ReportedTrace& trace, const HostCall& call, const CallSplit& split) {
    unrecorded -= static_cast<double>(trace.unrecorded().length_within(call.time));
    if (call.mode == CallMode::kBuild) {
      building += split.parts.total();
      return;
    }
    in_calls += split.parts;
    for (const auto& [kind, cause] : split.causes) waited_for[trace.phrases[kind]] += cause.time;
    if (split.parts.own > 0) waited_for[trace.phrases[call.shape->kind->id]] += split.parts.own;
  }

  // "waiting for kernel `slow` (97%)".
  std::string went_to() const {
    const auto [kind, waiting] = heaviest(waited_for);
    const auto [name, time] = heaviest({{"builds", building},
                                        {"the driver", in_calls.driver},
                                        {"waiting for " + kind, waiting},
                                        {"waiting for untimed work", in_calls.unknown},
                                        {"host code", stays.total() - call_time() - unrecorded},
                                        {"not recorded", unrecorded}});
    if (name.empty() || stays.total() == 0) return "";
    return fmt::format("{} ({})", name, share_text(std::min(time, stays.total()), stays.total()));
  }
};

void add_times(ReportRow& row, const Place& place) {
  Total all;
  row.count("commands", "commands", place.commands).time("device_ns", "", place.device_time());
  for (const auto& [key, heading, total] :
       {std::tuple("kernels_ns", "kernels", place.kernels.total()),
        std::tuple("transfers_ns", "transfers", place.transfers.total())}) {
    row.time(key, heading, total.time().value_or(0), mark_of(total))
        .withhold_if(!total.time() || total.estimate_error() > *total.time());
    all += total;
  }
  const double idle = place.idle.known();
  row.time("error_ns", "error", only_if(all.is_estimate(), all.estimate_error()), "+/-")
      .time("calls_ns", "in calls", place.call_time())
      .time("idle_ns", "device idle", idle)
      .text("idle_cause", "idle cause", idle > 0 ? kIdleCauseNames[place.idle.main_cause()].id : "")
      .prose("longest", "enqueued mostly", heaviest(place.by_kind).first)
      .text("basis", "", basis_of(all));
}

class Places : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    const TraceInfo& info = trace.info();
    if (info.regions.size() + info.call_sites.size() == 2) return;
    std::vector<Place*> regions(info.regions.size());
    std::vector<Place*> sites(info.call_sites.size());
    const auto region_of = [&](RegionId id) -> Place& {
      if (regions[id] == nullptr) regions[id] = &regions_[region_path(info, id)];
      return *regions[id];
    };
    const auto visit_places = [&](RegionId region, CallSiteId site, auto visit) {
      for (; region != 0; region = info.regions[region].parent) visit(region_of(region));
      if (site != 0 && sites[site] == nullptr) sites[site] = &site_of(info.call_sites[site]);
      if (site != 0) visit(*sites[site]);
    };

    trace.for_each_timing([&](const Timing& timing, const Enqueued& at) {
      visit_places(at.region, at.call_site, [&](Place& place) { place.add(trace, timing); });
    });
    trace.for_each_call([&](const HostCall& call) {
      const CallSiteId site = trace.table().commands.call_site[call.command];
      if (call.region == 0 && site == 0) return;
      const CallSplit split = trace.split(call);
      visit_places(call.region, site, [&](Place& place) { place.add(trace, call, split); });
    });
    for (const auto& idle : trace.diagnoses.idle_by_place) {
      const auto [region, site] = idle.first;
      visit_places(region, site, [&](Place& place) { place.idle += idle.second; });
    }
    for (const auto& [region, thread, entered, left] : trace.table().region_spans) {
      const Interval stay = trace.selected(region, {entered, left});
      if (!stay.known()) continue;
      Place& place = region_of(region);
      place.stays.add(stay.length());
      place.unrecorded += static_cast<double>(trace.unrecorded().length_within(stay));
      place.span.include(stay);
    }
  }

  void answer(const ReportedRun& /*run*/, std::vector<Section>& sections) const override {
    Section& section = sections.emplace_back(
        Section{.key = "by_place", .question = "Which phase, and which line?", .name = "Places"});
    section.tables = {regions_table(section), call_sites_table(section)};
  }

 private:
  Place& site_of(CallSite site) {
    // An unrolled or inlined line has many addresses.
    if (site.line != 0) site.address = 0;
    return call_sites_[site];
  }

  Listing regions_table(Section& section) const {
    Listing table{.key = "regions",
                  .title = "Regions",
                  .note =
                      "Each includes the regions inside it. Total is the host's time in the "
                      "region, and \"in calls\" its time in OpenCL calls there. A command counts "
                      "where it was enqueued, even if it ran later.",
                  .ranked = true,
                  .first_screen = {"region", "count", "total_ns", "commands", "kernels_ns",
                                   "transfers_ns", "went_to"}};
    const auto weight = [](const Place& place) { return place.stays.total(); };
    for (const auto& [path, place] : heaviest_entries(regions_, weight, section)) {
      ReportRow& row = table.add_row()
                           .text("region", "region", path)
                           .count("count", "entered", place.stays.count())
                           .time("total_ns", "total", place.stays.total())
                           .time("median_ns", "median", place.stays.median())
                           .withhold_if(!is_typical(place.stays))
                           .time("from_ns", "", only_if(!place.stays.empty(), place.span.begin))
                           .time("to_ns", "", only_if(!place.stays.empty(), place.span.end));
      add_times(row, place);
      row.prose("went_to", "its time went to", place.went_to()).bar(path, weight(place), "region");
      if (table.rows.size() > 1) continue;
      section.say("region", fmt::format("The longest region is `{}`: {} in all.", path,
                                        duration_text(place.stays.total())));
    }
    return table;
  }

  Listing call_sites_table(Section& section) const {
    Listing table{.key = "call_sites",
                  .title = "Call sites",
                  .ranked = true,
                  .first_screen = {"site", "function", "commands", "kernels_ns", "transfers_ns",
                                   "calls_ns", "longest"}};
    for (const auto& [site, place] : heaviest_entries(call_sites_, &Place::device_time, section)) {
      ReportRow& row = table.add_row()
                           .text("site", "enqueued at", call_site_text(site))
                           .name("function", "in", site.function)
                           .text("file", "", site.file)
                           .count("line", "", only_if(site.line != 0, site.line))
                           .bar(call_site_text(site), place.device_time());
      add_times(row, place);
      if (table.rows.size() > 1) continue;
      section.say("call-site",
                  "The most device time was enqueued at `" + call_site_text(site) + "`.");
    }
    return table;
  }

  std::map<std::string, Place> regions_;  // by path; each includes those inside it
  std::map<CallSite, Place> call_sites_;
};

}  // namespace

std::unique_ptr<Question> places_question() { return std::make_unique<Places>(); }

}  // namespace clwitness
