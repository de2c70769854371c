#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tools/check/selection.h"
#include "tools/report/command_table.h"
#include "tools/report/heaviest_names.h"

// "Which phase, and which line?": time by region and by call site.
namespace clwitness {

// The commands that were enqueued in one place.
struct PlaceTime {
  std::uint64_t commands = 0;
  double kernels = 0;
  double transfers = 0;
  bool bounded = false;               // host bounds stand in for some durations
  bool estimated = false;             // scaled up from a sample
  double calls = 0;                   // host time in OpenCL calls
  Distribution stays;                 // of a region
  HostTime from = Selection::kNoEnd;  // the start of the first stay
  HostTime to = kNoTime;              // the end of the last
  HeaviestNames by_kind;              // device time, by CommandKind::phrase

  void merge(const PlaceTime& other);
};

struct Places {
  std::map<std::string, PlaceTime> regions;  // by path; each includes those inside it
  std::map<CallSite, PlaceTime> call_sites;

  void merge(const Places& other);
};

class PlacesBuilder {
 public:
  PlacesBuilder(const TraceInfo& info, const CommandKinds& kinds);

  void add(const CommandRow& row);
  void add_call(RegionId region, CallSiteId call_site, std::int64_t duration);
  void add(const RegionSpan& stay);
  void add_skipped(RegionId region, std::uint32_t kind, std::uint64_t count);

  Places result() const;

 private:
  struct KindTime {
    std::uint64_t count = 0;
    std::uint64_t sampled_out = 0;
    std::uint64_t timed = 0;
    double believed = 0;
    double bounds = 0;
  };
  struct Tally {
    std::map<std::uint32_t, KindTime> kinds;
    std::array<WindowCoverage, 2> coverage;  // of other commands, and of kernels
    PlaceTime host;                          // what needs no command
  };

  KindTime& kind_time(Tally& tally, std::uint32_t kind);
  template <typename Visit>
  void visit_places(RegionId region, CallSiteId call_site, Visit visit);
  PlaceTime time_of(const Tally& tally) const;

  const TraceInfo& info_;
  const CommandKinds& kinds_;
  std::vector<Tally> regions_;
  std::vector<Tally> call_sites_;
  std::size_t kind_times_ = 0;
};

}  // namespace clwitness
