#include "tools/report/places.h"

#include <algorithm>

namespace clwitness {
namespace {

constexpr std::size_t kMaxPlaces = 1 << 16;
constexpr std::size_t kMaxKindTimes = 1 << 18;

template <typename Key>
void merge_places(std::map<Key, PlaceTime>& run, const std::map<Key, PlaceTime>& file) {
  for (const auto& [place, time] : file) {
    if (run.size() < kMaxPlaces || run.contains(place)) run[place].merge(time);
  }
}

}  // namespace

void PlaceTime::merge(const PlaceTime& other) {
  commands += other.commands;
  kernels += other.kernels;
  transfers += other.transfers;
  bounded |= other.bounded;
  estimated |= other.estimated;
  calls += other.calls;
  stays.merge(other.stays);
  from = std::min(from, other.from);
  to = std::max(to, other.to);
  by_kind.merge(other.by_kind);
}

void Places::merge(const Places& other) {
  merge_places(regions, other.regions);
  merge_places(call_sites, other.call_sites);
}

PlacesBuilder::PlacesBuilder(const TraceInfo& info, const CommandKinds& kinds)
    : info_(info),
      kinds_(kinds),
      regions_(info.regions.size()),
      call_sites_(info.call_sites.size()) {}

// A trace that is still being written may have gained places since it was checked.
template <typename Visit>
void PlacesBuilder::visit_places(RegionId region, CallSiteId call_site, Visit visit) {
  for (; region != 0 && region < regions_.size(); region = info_.regions[region].parent) {
    visit(regions_[region]);
  }
  if (call_site != 0 && call_site < call_sites_.size()) visit(call_sites_[call_site]);
}

void PlacesBuilder::add(const CommandRow& row) {
  visit_places(row.command.region, row.command.call_site, [&](Tally& tally) {
    KindTime& time = kind_time(tally, row.kind);
    ++time.count;
    if (!row.works()) return;
    if (row.has_duration()) {
      ++time.timed;
      time.believed += static_cast<double>(row.timing.duration);
    } else if (row.sampled_out()) {
      ++time.sampled_out;
    } else if (row.has_window()) {
      time.bounds += static_cast<double>(tally.coverage[row.is_kernel()].extend(row));
    }
  });
}

void PlacesBuilder::add_call(RegionId region, CallSiteId call_site, std::int64_t duration) {
  visit_places(region, call_site,
               [&](Tally& tally) { tally.host.calls += static_cast<double>(duration); });
}

void PlacesBuilder::add(const RegionSpan& stay) {
  if (stay.region >= regions_.size()) return;
  PlaceTime& time = regions_[stay.region].host;
  time.stays.add(stay.left - stay.entered);
  time.from = std::min(time.from, stay.entered);
  time.to = std::max(time.to, stay.left);
}

void PlacesBuilder::add_skipped(RegionId region, std::uint32_t kind, std::uint64_t count) {
  visit_places(region, 0, [&](Tally& tally) {
    KindTime& time = kind_time(tally, kind);
    time.count += count;
    time.sampled_out += count;
  });
}

// Past the limit, a place's time is still right, but may be put down to the wrong command.
PlacesBuilder::KindTime& PlacesBuilder::kind_time(Tally& tally, std::uint32_t kind) {
  const bool has_room =
      tally.kinds.contains(kind) || tally.kinds.empty() || ++kind_times_ < kMaxKindTimes;
  return has_room ? tally.kinds[kind] : tally.kinds.begin()->second;
}

PlaceTime PlacesBuilder::time_of(const Tally& tally) const {
  PlaceTime place = tally.host;
  for (const auto& [kind, time] : tally.kinds) {
    const double scale =
        1 + static_cast<double>(time.sampled_out) / std::max<double>(time.timed, 1);
    const double total = time.believed * scale + time.bounds;
    place.commands += time.count;
    (kinds_[kind].is_kernel() ? place.kernels : place.transfers) += total;
    place.bounded |= time.bounds > 0;
    place.estimated |= time.sampled_out > 0;
    place.by_kind.add(kinds_.phrase(kind), total);
  }
  return place;
}

Places PlacesBuilder::result() const {
  Places places;
  for (std::size_t id = 1; id < regions_.size(); ++id) {
    const Tally& tally = regions_[id];
    if (tally.kinds.empty() && tally.host.stays.empty()) continue;
    places.regions[region_path(info_, static_cast<RegionId>(id))].merge(time_of(tally));
  }
  for (std::size_t id = 1; id < call_sites_.size(); ++id) {
    if (call_sites_[id].kinds.empty()) continue;
    CallSite site = info_.call_sites[id];
    // An unrolled or inlined line has many addresses.
    if (site.line != 0) site.address = 0;
    places.call_sites[site].merge(time_of(call_sites_[id]));
  }
  return places;
}

}  // namespace clwitness
