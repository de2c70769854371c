#pragma once

#include <limits>
#include <set>
#include <string>
#include <vector>

#include "tools/table/observer.h"
#include "tools/timing/timings.h"
#include "tools/verdict/verdict.h"

// --region, --from and --to: the part of a run to show. The verdict is always on the whole.
namespace clwitness {

struct Selection {
  static constexpr HostTime kNoEnd = std::numeric_limits<HostTime>::max();

  std::string region;  // a name, or the end of a path: "solve", "step/solve"
  HostTime from = kNoTime;
  HostTime to = kNoEnd;

  bool is_whole() const { return region.empty() && from == kNoTime && to == kNoEnd; }
  // "Only region `step`, from 2.00 s on, is shown."; empty for the whole run.
  std::string note() const;
};

// How many regions lie around this one.
std::size_t region_depth(const TraceInfo& info, RegionId region);

// A selection, applied to one file.
class Selector {
 public:
  Selector(const Selection& selection, const TraceInfo& info);

  const Selection& selection() const { return selection_; }

  // Whether it is the selected region or lies inside it.
  bool has_region(RegionId region) const;
  // A call, or a stay in a region, that reaches into the selected time.
  bool has_span(RegionId region, HostTime entered, HostTime left) const {
    return whole_ || (has_region(region) && left >= selection_.from && entered < selection_.to);
  }
  // A command belongs to the region that enqueued it, and to the time at which it started. Where
  // that is unknown, its enqueue call stands in.
  bool has_command(const Timings& timings, CommandId id) const {
    return whole_ || starts_inside(timings, id);
  }

 private:
  bool starts_inside(const Timings& timings, CommandId id) const;

  const Selection& selection_;
  bool whole_;
  std::vector<bool> regions_;
};

// Makes sure that the selected region occurs in some file of a run.
class RegionCheck {
 public:
  explicit RegionCheck(const Selection& selection) : selection_(selection) {}

  void add(const TraceInfo& info);
  // An InputError names the regions that there are.
  void require_found() const;

 private:
  const Selection& selection_;
  bool found_ = false;
  std::set<std::string> others_;
};

}  // namespace clwitness
