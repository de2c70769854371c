#include "tools/check/selection.h"

#include <fmt/core.h>

#include "tools/base/error.h"
#include "tools/base/text.h"

namespace clwitness {
namespace {

bool path_matches(const std::string& path, const std::string& wanted) {
  return path == wanted || path.ends_with("/" + wanted);
}

}  // namespace

std::string Selection::note() const {
  if (is_whole()) return "";
  std::string text = region.empty() ? "Only the time" : "Only region `" + valid_utf8(region) + "`";
  if (from != kNoTime) text += " from " + duration_text(from);
  if (to != kNoEnd) text += " up to " + duration_text(to);
  return text + " is shown. The verdict is on the whole run.";
}

std::size_t region_depth(const TraceInfo& info, RegionId region) {
  std::size_t depth = 0;
  while ((region = info.regions[region].parent) != 0) ++depth;
  return depth;
}

Selector::Selector(const Selection& selection, const TraceInfo& info)
    : selection_(selection), whole_(selection.is_whole()) {
  if (selection.region.empty()) return;
  regions_.resize(info.regions.size());
  // A region is numbered after its parent.
  for (std::size_t id = 1; id < regions_.size(); ++id) {
    regions_[id] = regions_[info.regions[id].parent] ||
                   path_matches(region_path(info, static_cast<RegionId>(id)), selection.region);
  }
}

bool Selector::has_region(RegionId region) const {
  return selection_.region.empty() || (region < regions_.size() && regions_[region]);
}

bool Selector::starts_inside(const Timings& timings, CommandId id) const {
  const CommandColumns& commands = timings.table().commands;
  if (!has_region(commands.region[id])) return false;
  const HostTime start = timings.place(id).at[kStart];
  const HostTime moment = is_known(start) ? start : commands.entered[id];
  return has_span(commands.region[id], moment, moment);
}

void RegionCheck::add(const TraceInfo& info) {
  constexpr std::size_t kNamedRegions = 12;
  for (std::size_t id = 1; id < info.regions.size() && !selection_.region.empty(); ++id) {
    const std::string path = region_path(info, static_cast<RegionId>(id));
    found_ |= path_matches(path, selection_.region);
    if (others_.size() < kNamedRegions) others_.insert(printable(path));
  }
}

void RegionCheck::require_found() const {
  if (found_ || selection_.region.empty()) return;
  throw InputError(fmt::format(
      "--region: the trace has no region '{}'. {}", printable(selection_.region),
      others_.empty() ? "It has none at all; mark one with clwitness.region()"
                      : "Its regions include " + listed({others_.begin(), others_.end()})));
}

}  // namespace clwitness
