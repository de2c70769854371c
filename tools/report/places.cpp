// "Which phase, and which line?": time by region and by call site.

#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/model/shape_text.h"
#include "tools/report/call_split.h"
#include "tools/report/question.h"
#include "tools/verdict/total_fields.h"

namespace clwitness {
namespace {

// The commands that were enqueued in one place, and what the host did there.
struct Place {
  std::uint64_t commands = 0;
  Total kernels;
  Total transfers;
  Weights by_kind;  // device time
  double calls = 0;
  Weights in_calls;  // by what the calls' time went to

  Distribution stays;     // of a region
  double unrecorded = 0;  // of the stays, outside recorded calls
  Interval span;

  double device_time() const { return kernels.time().value_or(0) + transfers.time().value_or(0); }

  // "waiting for kernel `slow` (97%)".
  std::string went_to() const {
    Weights all = in_calls;
    all["host code"] = stays.total() - calls - unrecorded;
    all["not recorded"] = unrecorded;
    const auto [name, time] = heaviest(all);
    if (name.empty() || stays.total() == 0) return "";
    return fmt::format("{} ({})", name, share_text(std::min(time, stays.total()), stays.total()));
  }
};

// Adds one trace to the places of the run.
class PlaceTally {
 public:
  explicit PlaceTally(Place& place) : place_(&place) {}

  void add(const Timing& timing) {
    place_->commands += timing.count;
    if (!timing.works()) return;
    Tally& tally = timing.shape->kind->is_kernel() ? kernels_ : transfers_;
    const double before = tally.total().time().value_or(0);
    tally.add(timing);
    by_kind_[timing.shape->kind->id] += tally.total().time().value_or(0) - before;
  }

  void add_call(double duration, double unrecorded, const std::optional<CallSplit>& split,
                bool builds) {
    place_->unrecorded -= unrecorded;
    place_->calls += duration;
    (builds ? building_ : driver_) += split ? split->parts.driver : duration;
    if (!split) return;
    unknown_ += split->parts.unknown;
    for (const CallSplit::Cause& cause : split->causes) waiting_[cause.kind->id] += cause.time;
  }

  void finish(const Table& table) const {
    place_->kernels += kernels_.total();
    place_->transfers += transfers_.total();
    for (const auto& [kind, time] : by_kind_) place_->by_kind[table.kinds[kind].phrase()] += time;
    for (const auto& [kind, time] : waiting_) {
      place_->in_calls["waiting for " + table.kinds[kind].phrase()] += time;
    }
    place_->in_calls["builds"] += building_;
    place_->in_calls["the driver"] += driver_;
    place_->in_calls["waiting for untimed work"] += unknown_;
  }

 private:
  Place* place_;
  Tally kernels_;
  Tally transfers_;
  std::map<std::uint32_t, double> by_kind_;
  std::map<std::uint32_t, double> waiting_;
  double building_ = 0;
  double driver_ = 0;
  double unknown_ = 0;
};

bool says_something(const Total& total) {
  return total.time() && total.estimate_error() <= *total.time();
}

void add_times(ReportRow& row, const Place& place, const std::map<std::string, IdleTimes>& idle,
               const std::string& name) {
  Total all = place.kernels;
  all += place.transfers;
  Weights causes;
  double idle_time = 0;
  for (std::size_t index = 0; idle.contains(name) && index < kIdleCauses; ++index) {
    const auto cause = static_cast<IdleCause>(index);
    if (cause == IdleCause::kUnknown) continue;
    idle_time += causes[std::string(cause_name(cause))] = idle.at(name)[cause];
  }
  row.count("commands", "commands", place.commands)
      .time("device_ns", "", place.device_time())
      .time("kernels_ns", "kernels", place.kernels.time().value_or(0), mark_of(place.kernels))
      .withhold_if(!says_something(place.kernels))
      .time("transfers_ns", "transfers", place.transfers.time().value_or(0),
            mark_of(place.transfers))
      .withhold_if(!says_something(place.transfers))
      .time("error_ns", "error", only_if(all.is_estimate(), all.estimate_error()), "+/-")
      .time("calls_ns", "in calls", place.calls)
      .time("idle_ns", "device idle", idle_time)
      .text("idle_cause", "idle cause", heaviest(causes).first)
      .prose("longest", "enqueued mostly", heaviest(place.by_kind).first)
      .text("basis", "", basis_of(all));
}

class Places : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    const Table& table = trace.table();
    const TraceInfo& info = table.info;
    if (info.regions.size() + info.call_sites.size() == 2) return;
    std::vector<std::optional<PlaceTally>> regions(info.regions.size());
    std::vector<std::optional<PlaceTally>> sites(info.call_sites.size());
    const auto visit_places = [&](RegionId region, CallSiteId site, auto visit) {
      for (; region != 0; region = info.regions[region].parent) {
        if (!regions[region]) regions[region].emplace(regions_[region_path(info, region)]);
        visit(*regions[region]);
      }
      if (site != 0) visit(sites[site] ? *sites[site] : sites[site].emplace(site_of(info, site)));
    };

    trace.for_each_timing([&](CommandId id, const Timing& timing) {
      visit_places(table.commands.region[id], table.commands.call_site[id],
                   [&](PlaceTally& tally) { tally.add(timing); });
    });
    trace.for_each_counted([&](const Skipped& skipped, const Timing& timing) {
      visit_places(skipped.region, skipped.call_site,
                   [&](PlaceTally& tally) { tally.add(timing); });
    });
    const auto add_call = [&](RegionId region, CallSiteId site, Interval time,
                              const std::optional<CallSplit>& split, bool builds) {
      const auto unrecorded = static_cast<double>(trace.unrecorded().length_within(time));
      visit_places(region, site, [&](PlaceTally& tally) {
        tally.add_call(static_cast<double>(time.length()), unrecorded, split, builds);
      });
    };
    for (CommandId id = 0; id < table.commands.size; ++id) {
      const Interval time = trace.enqueue_call(id);
      if (!trace.selected(table.commands.region[id], time).known()) continue;
      std::optional<CallSplit> split = split_enqueue(trace, id);
      if (split) split->causes.push_back({table.shape_of(id).kind, 1, split->parts.own});
      add_call(table.commands.region[id], table.commands.call_site[id], time, split, false);
    }
    for (std::uint64_t index = 0; index < table.calls.size; ++index) {
      const Interval time = trace.call(index);
      const RegionId region = table.calls.region[index];
      if (region == 0 || !trace.selected(region, time).known()) continue;
      add_call(region, 0, time,
               is_wait(table.calls, index) ? std::optional(split_wait(trace, time)) : std::nullopt,
               table.is_build(index));
    }
    for (const auto* tallies : {&regions, &sites}) {
      for (const std::optional<PlaceTally>& tally : *tallies) {
        if (tally) tally->finish(table);
      }
    }
    add_stays(trace);
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section = sections.emplace_back(Section{"by_place", "Which phase, and which line?"});
    section.name = "Places";
    section.tables = {regions_table(run, section), call_sites_table(run, section)};
  }

 private:
  Place& site_of(const TraceInfo& info, CallSiteId id) {
    CallSite site = info.call_sites[id];
    // An unrolled or inlined line has many addresses.
    if (site.line != 0) site.address = 0;
    return call_sites_[site];
  }

  void add_stays(const ReportedTrace& trace) {
    std::vector<Place*> known(trace.info().regions.size());
    for (const auto& [region, thread, entered, left] : trace.table().region_spans) {
      if (!trace.selector().has_span(region, entered, left)) continue;
      Place*& place = known[region];
      if (place == nullptr) place = &regions_[region_path(trace.info(), region)];
      place->stays.add(left - entered);
      place->unrecorded += static_cast<double>(trace.unrecorded().length_within({entered, left}));
      place->span.include({entered, left});
    }
  }

  Listing regions_table(const ReportedRun& run, Section& section) const {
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
    for (const auto* entry : heaviest_entries(regions_, weight, section)) {
      const auto& [path, place] = *entry;
      ReportRow& row = table.add_row()
                           .text("region", "region", path)
                           .count("count", "entered", place.stays.count())
                           .time("total_ns", "total", place.stays.total())
                           .time("median_ns", "median", place.stays.median())
                           .withhold_if(!is_typical(place.stays))
                           .time("from_ns", "", only_if(!place.stays.empty(), place.span.begin))
                           .time("to_ns", "", only_if(!place.stays.empty(), place.span.end));
      add_times(row, place, run.diagnoses.idle_by_region, path);
      row.prose("went_to", "its time went to", place.went_to()).bar(path, weight(place), "region");
      if (table.rows.size() > 1) continue;
      section.say("region", fmt::format("The longest region is `{}`: {} in all.", path,
                                        duration_text(place.stays.total())));
    }
    return table;
  }

  Listing call_sites_table(const ReportedRun& run, Section& section) const {
    Listing table{.key = "call_sites",
                  .title = "Call sites",
                  .ranked = true,
                  .first_screen = {"site", "function", "commands", "kernels_ns", "transfers_ns",
                                   "calls_ns", "longest"}};
    const auto weight = [](const Place& place) { return place.device_time(); };
    for (const auto* entry : heaviest_entries(call_sites_, weight, section)) {
      const auto& [site, place] = *entry;
      ReportRow& row = table.add_row()
                           .text("site", "enqueued at", call_site_text(site))
                           .name("function", "in", site.function)
                           .text("file", "", site.file)
                           .count("line", "", only_if(site.line != 0, site.line))
                           .bar(call_site_text(site), weight(place));
      add_times(row, place, run.diagnoses.idle_by_call_site, call_site_text(site));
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
